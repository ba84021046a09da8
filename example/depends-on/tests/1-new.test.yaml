# Only the queue is created, and the XR says what waits.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
