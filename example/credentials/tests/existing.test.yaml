# A password that exists is kept.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
functionCredentials: ../credentials.yaml
observedResources: ../observed.yaml
