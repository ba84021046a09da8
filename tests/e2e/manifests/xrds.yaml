apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: stacks.e2e.example.org
spec:
  group: e2e.example.org
  names: {kind: Stack, plural: stacks}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: string}
              monitored: {type: boolean}
          status:
            type: object
            properties:
              networkId: {type: string}
---
# As Crossplane v1 has them: cluster scoped, with a claim and connection details.
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xaccounts.e2e.example.org
spec:
  group: e2e.example.org
  names: {kind: XAccount, plural: xaccounts}
  claimNames: {kind: Account, plural: accounts}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              user: {type: string}
