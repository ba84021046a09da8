# Nothing exists yet: the null URL is left out, and the XR is not ready.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
