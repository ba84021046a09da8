# A Warning does not stop the render.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr-closing.yaml
composition: ../composition.yaml
