# Two patches raise the memory and add a node selector. The CPU limit stays.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
requiredResources: ../patches.yaml
