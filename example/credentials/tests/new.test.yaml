# The first password is derived from the seed.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
functionCredentials: ../credentials.yaml
