# In a cluster, an earlier step of function-environment-configs puts this in the context.
apiVersion: internal.crossplane.io/v1alpha1
kind: Environment
platform:
  virtualIP: 192.0.2.20
  controlPlaneSize: 3
  capabilities: [ingress, ipv6]
