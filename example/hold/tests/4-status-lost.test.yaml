# The VPC's status is gone, as after a restore. The subnet keeps its vpcId.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
observedResources: ../observed-status-lost.yaml
