# Objects of another team or another namespace are left out.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
requiredResources: ../required.yaml
