# The URL is postgres://app@shop.db.example.org:5432.
apiVersion: test.ytt.fn.crossplane.io/v1alpha1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
observedResources: ../observed.yaml
connectionSecrets: ../secrets.yaml
