# Only the Deployment keeps the XR from being ready.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
observedResources: ../observed-starting.yaml
