apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: account
spec:
  compositeTypeRef: {apiVersion: e2e.example.org/v1, kind: XAccount}
  writeConnectionSecretsToNamespace: crossplane-system
  mode: Pipeline
  pipeline:
  - step: account
    functionRef: {name: function-ytt}
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      files:
        schema.yml: |
          #@data/values-schema
          ---
          user: ""
      inline: |
        #@ load("@ytt:data", "data")
        ---
        apiVersion: meta.ytt.fn.crossplane.io/v1alpha1
        kind: CompositeConnectionDetails
        stringData:
          user: #@ data.values.user
        ---
        apiVersion: meta.ytt.fn.crossplane.io/v1alpha1
        kind: ClaimConditions
        conditions:
        - type: Opened
          status: "True"
          reason: Approved
          target: CompositeAndClaim
