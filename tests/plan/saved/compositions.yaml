apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-connection
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: Site
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: plans.example.org/v1\nkind: Thing\nmetadata:\n\
        \  annotations: #@ xp.annotations(\"a\", )\nspec: {writeConnectionSecretToRef:\
        \ {name: given}}\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  annotations:\
        \ #@ xp.annotations(\"copy\", )\nstringData:\n  password: #@ xp.connection(\"\
        a\").get(\"new\", \"none\")\n"
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-secret
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: Site
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  annotations: #@\
        \ xp.annotations(\"s\", )\nstringData: {same: s3cr3t-one, changed: s3cr3t-ten,\
        \ added: s3cr3t-two}\n"
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-requirement
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: Site
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: plans.example.org/v1\nkind: Thing\nmetadata:\n\
        \  annotations: #@ xp.annotations(\"a\", )\nspec:\n  size: #@ xp.required(\"\
        env\")[0][\"data\"][\"size\"]\n"
      requirements:
        env:
          apiVersion: apiextensions.crossplane.io/v1beta1
          kind: EnvironmentConfig
          matchName: plans
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-removed-field
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: Site
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: plans.example.org/v1\nkind: Thing\nmetadata:\n\
        \  annotations: #@ xp.annotations(\"a\", )\nspec: {size: small, tags: {one:\
        \ a}}\n"
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-in-use
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: Site
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: plans.example.org/v1\nkind: Thing\nmetadata:\n\
        \  annotations: #@ xp.annotations(\"b\", )\nspec: {zone: c}\n"
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-claim
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: XShop
  writeConnectionSecretsToNamespace: plans
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: plans.example.org/v1\nkind: Thing\nmetadata:\n\
        \  namespace: plans\n  annotations: #@ xp.annotations(\"b\", )\nspec: {size:\
        \ small}\n---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\nkind: CompositeConnectionDetails\n\
        stringData: {user: s3cr3t-two}\n"
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: plan-pinned
spec:
  compositeTypeRef:
    apiVersion: plans.example.org/v1
    kind: Site
  pipeline:
  - step: main
    functionRef:
      name: function-ytt
    input:
      apiVersion: ytt.fn.crossplane.io/v1beta1
      kind: YTT
      source: Inline
      inline: "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@crossplane:crossplane.star\"\
        , \"xp\")\n---\napiVersion: plans.example.org/v1\nkind: Thing\nmetadata:\n\
        \  annotations: #@ xp.annotations(\"a\", )\nspec: {size: small}\n"
