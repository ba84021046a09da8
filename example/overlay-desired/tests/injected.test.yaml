# The container keeps its own variable and gains the platform's.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
contextFiles:
  apiextensions.crossplane.io/environment: ../environment.yaml
