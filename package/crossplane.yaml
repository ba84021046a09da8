# v1beta1, because Crossplane reads v1 only from 1.17.
apiVersion: meta.pkg.crossplane.io/v1beta1
kind: Function
metadata:
  name: function-ytt
  annotations:
    meta.crossplane.io/description: Compose resources from Carvel ytt templates.
    meta.crossplane.io/readme: |
      This function renders [ytt](https://carvel.dev/ytt/) templates, with their overlays, schemas
      and libraries, into the resources of a Composition or an Operation. A pipeline step gives it
      an input of kind `YTT` (`ytt.fn.crossplane.io/v1beta1`), and templates read the composite
      resource's `spec` as `data.values`.
spec:
  capabilities:
    - composition
    - operation
