# Kinds of our own that use each part of a CRD's schema, and then valid objects to make slips in.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.mutants.example.org}
spec:
  group: mutants.example.org
  names: {kind: Database, plural: databases}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [engine, region, tier]
            x-kubernetes-validations:
            - rule: "!has(self.replicas) || self.tier != 'Basic' || self.replicas < 3"
              message: a Basic database has at most 2 replicas
            - rule: has(self.owner) || has(self.ownerRef)
            properties:
              engine: {type: string, enum: [postgres, mysql]}
              tier: {type: string, enum: [Basic, Premium], default: Basic}
              region: {type: string, pattern: '^[a-z]{2}-[a-z]+-\d$'}
              owner: {type: string, minLength: 3, maxLength: 12}
              ownerRef:
                type: object
                required: [name]
                properties:
                  name: {type: string}
                  policy: {type: string, enum: [Required, Optional]}
              replicas: {type: integer, format: int32, minimum: 1, maximum: 5}
              ratio: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1}
              storageGB: {type: integer, multipleOf: 10}
              public: {type: boolean}
              note: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              memory:
                x-kubernetes-int-or-string: true
                anyOf: [{type: integer}, {type: string}]
                pattern: '^[0-9]+(Mi|Gi)?$'
              expires: {type: string, format: date-time}
              certificate: {type: string, format: byte}
              network: {type: string, format: cidr}
              zones:
                type: array
                minItems: 1
                maxItems: 3
                x-kubernetes-list-type: set
                items: {type: string}
              sources: {type: array, items: {type: string, format: ipv4}}
              users:
                type: array
                maxItems: 8
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name, host]
                items:
                  type: object
                  required: [name]
                  properties:
                    name:
                      type: string
                      maxLength: 16
                      x-kubernetes-validations:
                      - rule: "!self.startsWith('-')"
                    host: {type: string, default: any}
                    grants: {type: array, items: {type: string, enum: [read, write]}}
              tags: {type: object, maxProperties: 2, additionalProperties: {type: string}}
              backup:
                type: object
                default: {days: 7}
                required: [days]
                properties:
                  days: {type: integer, default: 7, maximum: 35}
                  window: {type: string}
          status:
            type: object
            properties:
              id: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: releases.mutants.example.org}
spec:
  group: mutants.example.org
  names: {kind: Release, plural: releases}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
              anything: {x-kubernetes-preserve-unknown-fields: true}
              empty: {type: object}
              settings:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  limits:
                    type: object
                    properties:
                      cpu: {type: integer}
              manifest:
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
              chart:
                type: object
                oneOf: [{required: [url]}, {required: [name]}]
                properties:
                  url: {type: string, format: uri}
                  name: {type: string}
              hooks:
                type: object
                additionalProperties:
                  type: object
                  required: [run]
                  properties:
                    run: {type: array, items: {type: string, nullable: true}}
                    timeout: {type: string, format: duration}
---
apiVersion: mutants.example.org/v1
kind: Database
metadata:
  name: orders
  labels: {example.org/team: shop}
spec:
  engine: postgres
  tier: Basic
  region: eu-west-1
  owner: checkout
  replicas: 2
  ratio: 0.5
  storageGB: 20
  public: false
  note: kept for audits
  port: 5432
  memory: 512Mi
  expires: "2030-01-31T12:00:00Z"
  certificate: c2hvcA==
  network: 10.0.0.0/16
  zones: [a, b]
  sources: [10.0.0.1]
  users:
  - {name: app, grants: [read, write]}
  - {name: app, host: office}
  tags: {stage: prod, team: shop}
  backup: {days: 14, window: night}
---
apiVersion: mutants.example.org/v1
kind: Release
metadata: {name: web, namespace: default}
spec:
  values: {image: {tag: "1.0"}, hosts: [a.example.org]}
  anything: [1, two]
  empty: {}
  settings: {limits: {cpu: 2}, debug: true}
  manifest:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: inner, labels: {app: web}}
    data: {a: b}
  chart: {url: "https://charts.example.org/web"}
  hooks:
    before: {run: [migrate, --all], timeout: 90s}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default, labels: {app: web}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  template:
    metadata: {labels: {app: web}}
    spec:
      restartPolicy: Always
      containers:
      - name: web
        image: web:1
        imagePullPolicy: IfNotPresent
        args: [--verbose]
        env: [{name: MODE, value: live}]
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        resources: {limits: {cpu: 500m, memory: 1Gi}}
        readinessProbe: {httpGet: {path: /, port: http}}
        volumeMounts: [{name: cache, mountPath: /cache}]
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec:
  type: ClusterIP
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http, protocol: TCP}]
---
apiVersion: v1
kind: Secret
metadata: {name: web, namespace: default}
type: Opaque
data: {token: c2hvcA==}
stringData: {user: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web, namespace: default}]
