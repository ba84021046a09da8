apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: stack
spec:
  compositeTypeRef: {apiVersion: e2e.example.org/v1, kind: Stack}
  mode: Pipeline
  pipeline:
  - step: stack
    functionRef: {name: function-ytt}
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      autoReady: true
      ttl: 5s
      requirements:
        patches:
          apiVersion: v1
          kind: ConfigMap
          matchLabels: {example.org/patches: stack}
          optional: true
      values:
      - {source: Composite}
      - {source: Requirement, requirement: patches, fieldPath: data.values}
      files:
        schema.yml: |
          #@data/values-schema
          ---
          #@schema/validation one_of=["small", "large"]
          size: small
          zone: a
          monitored: true
      inline: |
        #@ load("@ytt:data", "data")
        #@ load("@crossplane:crossplane.star", "xp")
        #@ id = xp.observed("network", "status.id")
        ---
        apiVersion: cloud.example.org/v1
        kind: Part
        metadata:
          name: network
          annotations: #@ xp.annotations("network")
        spec:
          size: #@ data.values.size
          zone: #@ data.values.zone
        ---
        apiVersion: cloud.example.org/v1
        kind: Part
        metadata:
          name: subnet
          labels:
            network: #@ id
          annotations: #@ xp.annotations("subnet", needs={"the network's ID": id})
        spec:
          size: #@ data.values.size
          networkId: #@ id
          hosts: #@ [id + ".internal"] if id else []
          tags:
            network: #@ id
          rules:
          - port: 443
            source: #@ id
        ---
        apiVersion: v1
        kind: Secret
        metadata:
          name: access
          annotations: #@ xp.annotations("access", needs={"the network's ID": id})
        stringData:
          network: #@ id
        #@ if data.values.monitored:
        ---
        apiVersion: cloud.example.org/v1
        kind: Part
        metadata:
          name: monitor
          annotations: #@ xp.annotations("monitor", depends_on=["subnet"])
        #@ end
        ---
        apiVersion: e2e.example.org/v1
        kind: Stack
        status:
          networkId: #@ id
