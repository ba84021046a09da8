# A kind for the templates to compose. The tests write its status, as a provider would.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: parts.cloud.example.org
spec:
  group: cloud.example.org
  names: {kind: Part, plural: parts}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: string}
              networkId: {type: string}
              zone: {type: string}
              lateInitialized: {type: string}
              tags: {type: object, additionalProperties: {type: string}}
              hosts: {type: array, items: {type: string}}
              rules:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties:
                    port: {type: integer}
                    protocol: {type: string, default: TCP}
                    source: {type: string}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
