"""`autoReady` on the real Crossplane. No workload controller runs, so the test writes statuses."""

from tests.e2e.kubernetes import condition
from tests.e2e.programs import eventually

GROUP = "readiness.example.org"
ANY = {"x-kubernetes-preserve-unknown-fields": True}
TEMPLATE = f"""\
#@ load("@crossplane:crossplane.star", "xp")
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: readiness
  namespace: default
  annotations: #@ xp.annotations("web")
spec:
  replicas: 3
  selector: {{matchLabels: {{app: readiness}}}}
  template:
    metadata: {{labels: {{app: readiness}}}}
    spec: {{containers: [{{name: web, image: web}}]}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: readiness
  namespace: default
  annotations: #@ xp.annotations("settings")
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  annotations: #@ xp.annotations("environment")
---
apiVersion: {GROUP}/v1
kind: ProviderConfig
metadata:
  annotations: #@ xp.annotations("provider")
---
apiVersion: {GROUP}/v1
kind: Site
status:
  updated: #@ xp.observed("web", "status.updatedReplicas", 0)
"""


def definition(api_version, kind, defined, root, **version):
    plural = f"{defined.lower()}s"
    version |= {"name": "v1", "served": True, "schema": {"openAPIV3Schema": root}}
    names = {"kind": defined, "plural": plural}
    spec = {"group": GROUP, "scope": "Cluster", "names": names, "versions": [version]}
    metadata = {"name": f"{plural}.{GROUP}"}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def create_site(cluster):
    status = {"type": "object", "properties": {"updated": ANY}}
    cluster.establish(
        definition(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "ProviderConfig",
            {"type": "object"},
            storage=True,
        ),
        definition(
            "apiextensions.crossplane.io/v2",
            "CompositeResourceDefinition",
            "Site",
            {"type": "object", "properties": {"status": status}},
            referenceable=True,
        ),
    )
    site = {"apiVersion": f"{GROUP}/v1", "kind": "Site"}
    given = {"apiVersion": "ytt.fn.crossplane.io/v1beta1", "kind": "YTT", "source": "Inline"}
    given |= {"inline": TEMPLATE, "autoReady": True}
    step = {"step": "site", "functionRef": {"name": "function-ytt"}, "input": given}
    cluster.apply(
        {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": "readiness"},
            "spec": {"compositeTypeRef": site, "pipeline": [step]},
        }
    )
    cluster.apply(site | {"metadata": {"name": "site"}, "spec": {}})


def test_an_xr_is_unready_during_a_rollout_and_a_deletion_and_ready_in_between(cluster):
    def roll_out(updated):
        deployment = eventually(lambda: cluster.get("deployment", "readiness"))
        status = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), 3)
        status["observedGeneration"] = deployment["metadata"]["generation"]
        status["conditions"] = [{"type": "Available", "status": "True"}]
        cluster.patch("deployment", "readiness", {"status": status | {"updatedReplicas": updated}})

    def reaches(updated, unready):
        def check():
            xr = cluster.get(f"sites.{GROUP}", "site")
            ready = condition(xr, "Ready")
            names = ready.get("message", "").removeprefix("Unready resources: ")
            found = xr.get("status", {}).get("updated"), ready.get("status"), names
            assert found == (updated, str(not unready), unready), xr.get("status")
            return True

        eventually(check)

    create_site(cluster)
    roll_out(1)
    reaches(1, "web")
    roll_out(3)
    reaches(3, "")
    cluster.patch("configmap", "readiness", {"metadata": {"finalizers": [f"{GROUP}/keep"]}})
    cluster.kubectl("delete", "configmap", "readiness", "--namespace=default", "--wait=false")
    reaches(3, "settings")
    cluster.patch("configmap", "readiness", {"metadata": {"finalizers": None}})
    reaches(3, "")
