# In a cluster, an earlier step of function-environment-configs puts this in the context.
apiVersion: internal.crossplane.io/v1alpha1
kind: Environment
noticeTemplates:
  notice.yml: |
    #@ load("@ytt:data", "data")
    #@ load("format.star", "banner")
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      annotations:
        ytt.fn.crossplane.io/composition-resource-name: notice
    data:
      banner: #@ banner(data.values.text)
  format.star: |
    def banner(text):
      return "*** {} ***".format(text.upper())
    end
