apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: mixed
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XApp}
  mode: Pipeline
  pipeline:
  - step: go-templates
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            annotations:
              {{ setResourceNameAnnotation "deployment" }}
              gotemplating.fn.crossplane.io/ready: "True"
          spec:
            replicas: 3
            template:
              spec:
                containers:
                - {name: sidecar, image: proxy}
                - {name: app, image: {{ .observed.composite.resource.spec.image | quote }}}
          ---
          apiVersion: v1
          kind: ConfigMap
          metadata:
            annotations:
              {{ setResourceNameAnnotation "settings" }}
              gotemplating.fn.crossplane.io/ready: "True"
          data:
            script: "#@ fail('this is data, not a template')"
  - step: overlay
    functionRef: {name: function-ytt}
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      overlayDesired: true
      inline: |
        #@ load("@ytt:data", "data")
        #@ load("@ytt:overlay", "overlay")
        #@ load("@crossplane:crossplane.star", "xp")
        ---
        apiVersion: v1
        kind: Service
        metadata:
          annotations: #@ xp.annotations("service", ready=True)
        spec:
          ports:
          - port: #@ data.values.port

        #@overlay/match by=xp.composed("deployment")
        ---
        spec:
          template:
            spec:
              containers:
              #@overlay/match by="name"
              - name: app
                #@overlay/match missing_ok=True
                ports:
                - containerPort: #@ data.values.port
