# Everything is up, so the XR is ready.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
observedResources: ../observed-available.yaml
