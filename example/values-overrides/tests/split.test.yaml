# One variable gives the name and the tag.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
overrides: ../overrides-split.yaml
env:
  IMAGE: mirror.example.org:5000/redis:7.4.1
