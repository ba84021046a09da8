# The watched ConfigMap is copied, and the output counts its keys.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
operation: ../operation.yaml
watchedResource: ../watched.yaml
