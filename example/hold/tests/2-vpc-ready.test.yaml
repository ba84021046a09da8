# The subnet is created with the VPC's ID.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
observedResources: ../observed-vpc-ready.yaml
