# Now the Deployment is created.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
observedResources: ../observed-queue-ready.yaml
