# With no buckets asked for, nothing is composed and the XR is ready.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr-no-buckets.yaml
composition: ../composition.yaml
