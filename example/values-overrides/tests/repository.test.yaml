# The operator's repository wins, and the XR's owner is told.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
overrides: ../overrides.yaml
env:
  IMAGE_REPOSITORY: mirror.example.org:5000/redis
