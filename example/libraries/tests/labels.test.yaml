# The library's labels are on the resource.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
mounts:
  /templates/common: ../common
