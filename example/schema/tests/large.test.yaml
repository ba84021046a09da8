# The schema fills in what the XR leaves out.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
mounts:
  /templates/webapp: ../templates
