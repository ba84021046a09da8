# Each region gets a bucket.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
mounts:
  /templates/buckets: ../templates
