"""The requests that the benchmarks send, and the answers that they must get."""

import copy
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.server.running import request

WORKLOADS = Path(__file__).resolve().parent / "workloads"
NAME = "ytt.fn.crossplane.io/composition-resource-name"
GO_NAME = "gotemplating.fn.crossplane.io/composition-resource-name"

# Stands in the XR's values, and so in the answer. Each call has its own number in its place.
MARK = "zq0000000"


def numbered(content, number):
    return content.replace(MARK.encode(), f"zq{number:07d}".encode())


@dataclass(frozen=True)
class Workload:
    name: str
    folder: Path
    xr_file: str
    varied: tuple[str, ...]
    target: int
    """How many times quicker than a ytt process the whole RPC should be."""

    @property
    def templates(self):
        return self.folder / "templates"

    @property
    def go_template(self):
        return self.folder / "go-template.tmpl"

    def xr(self):
        xr = yaml.safe_load((self.folder / self.xr_file).read_text())
        for field in self.varied:
            xr["spec"][field] += f"-{MARK}"
        return xr

    def values(self):
        return yaml.safe_dump(self.xr()["spec"]).encode()

    def ytt_command(self, ytt):
        """It reads the values from its standard input."""
        return [ytt, "-f", self.templates, "--data-values-file", "-"]

    def ytt_output(self, ytt):
        command = self.ytt_command(ytt)
        return subprocess.run(command, input=self.values(), capture_output=True, check=True).stdout

    def request(self, source, **fields):
        if source == "folder":
            fields |= {"source": "FileSystem", "fileSystem": {"dirPath": str(self.templates)}}
        else:
            files = {path.name: path.read_text() for path in sorted(self.templates.iterdir())}
            fields["template"] = files.pop(f"{self.folder.name}.yml")
            fields["files"] = files | fields.get("files", {})
        message = request(**fields)
        message.observed.composite.resource.Clear()
        message.observed.composite.resource.update(self.xr())
        return message

    def as_go_request(self, message):
        """The same observed state, for function-go-templating."""
        message = copy.deepcopy(message)
        message.input.Clear()
        message.input.update(
            {
                "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
                "kind": "GoTemplate",
                "source": "Inline",
                "inline": {"template": self.go_template.read_text()},
            }
        )
        return message


ALL = {
    workload.name: workload
    for workload in (
        Workload("bucket", WORKLOADS / "bucket", "xr.yaml", ("name", "region"), 5),
        Workload("app", WORKLOADS / "app", "xr.yaml", ("name", "image"), 8),
        Workload("network", WORKLOADS / "network", "xr.yaml", ("name", "region"), 8),
        Workload("network-large", WORKLOADS / "network", "xr-large.yaml", ("name", "region"), 5),
    )
}


def comparable(resource):
    """A resource without the annotation that names it, and without what that leaves empty."""
    resource = copy.deepcopy(resource)
    metadata = resource.pop("metadata", {})
    annotations = {
        k: v for k, v in metadata.pop("annotations", {}).items() if k not in (NAME, GO_NAME)
    }
    return resource | {"metadata": metadata | {"annotations": annotations}}


def composed(ytt_output):
    """The resources in ytt's output, by name."""
    documents = yaml.load_all(ytt_output, yaml.CSafeLoader)
    return {d["metadata"]["annotations"][NAME]: comparable(d) for d in documents}


def desired_bytes(response):
    """The desired state in a form that can be compared quickly."""
    desired = fnv1.RunFunctionResponse.FromString(response).desired
    return desired.SerializeToString(deterministic=True)


READ_BACK = ("vpc", "gateway", "group-data")
STATUS_TEMPLATE = f"""\
#@ load("@crossplane:crossplane.star", "xp")
---
apiVersion: network.example.org/v1alpha1
kind: Network
metadata: {{labels: {{}}}}
status:
  ids:
  #@ for/end name in {list(READ_BACK)}:
  - #@ xp.observed(name, "status.atProvider.id", "pending")
"""
STAMP = "2026-01-05T09:30:00Z"


def _owned(value):
    """A value's fields, as `managedFields` lists them."""
    if not isinstance(value, dict):
        return {}
    return {".": {}} | {f"f:{key}": _owned(inner) for key, inner in value.items()}


def _manager(name, operation, resource, fields, **more):
    entry = {"manager": name, "operation": operation, "apiVersion": resource["apiVersion"]}
    return entry | {"time": STAMP, "fieldsType": "FieldsV1", "fieldsV1": _owned(fields)} | more


def _as_observed(name, applied, xr):
    """A managed resource as the API server returns it once its provider has created it."""
    resource = copy.deepcopy(applied)
    uid = "6f1c2d0e-8a4b-4c55-9d1e-3b7a90c4e2f1"
    parameters = applied["spec"]["forProvider"]
    filled = {
        "deletionPolicy": "Delete",
        "managementPolicies": ["*"],
        "providerConfigRef": {"name": "default"},
        "initProvider": {},
    }
    resource["spec"] |= filled
    resource["status"] = {
        "atProvider": {k: v for k, v in parameters.items() if not k.endswith("Selector")}
        | {
            "id": f"id-{name}",
            "arn": f"arn:aws:ec2:eu-west-1:111122223333:{applied['kind'].lower()}/id-{name}",
            "ownerId": "111122223333",
            "tagsAll": parameters.get("tags", {}) | {"crossplane-providerconfig": "default"},
        },
        "conditions": [
            {"type": kind, "status": "True", "reason": reason, "lastTransitionTime": STAMP}
            for kind, reason in (
                ("Ready", "Available"),
                ("Synced", "ReconcileSuccess"),
                ("LastAsyncOperation", "Success"),
            )
        ],
    }
    external = {
        "crossplane.io/external-name": f"id-{name}",
        "crossplane.io/external-create-pending": STAMP,
        "crossplane.io/external-create-succeeded": STAMP,
    }
    provided = {"annotations": external, "finalizers": ["finalizer.managedresource.crossplane.io"]}
    owner = {"apiVersion": xr["apiVersion"], "kind": xr["kind"], "name": xr["metadata"]["name"]}
    resource["metadata"] |= provided | {
        "name": f"{owner['name']}-{name}",
        "uid": uid,
        "resourceVersion": "48151623",
        "generation": 3,
        "creationTimestamp": STAMP,
        "annotations": external | {"crossplane.io/composition-resource-name": name},
        "ownerReferences": [owner | {"uid": uid, "controller": True, "blockOwnerDeletion": True}],
        "managedFields": [
            _manager(
                f"apiextensions.crossplane.io/composed/{'5e' * 32}", "Apply", applied, applied
            ),
            _manager("provider", "Update", applied, {"metadata": provided, "spec": filled}),
            _manager(
                "provider", "Update", applied, {"status": resource["status"]}, subresource="status"
            ),
        ],
    }
    return resource


def steady_state(first, workload, resources):
    """The request that follows `first` once everything that it composed exists."""
    message, xr = copy.deepcopy(first), workload.xr()
    references = []
    for name, applied in resources.items():
        observed = _as_observed(name, applied, xr)
        message.observed.resources[name].resource.update(observed)
        references.append(
            {key: observed[key] for key in ("apiVersion", "kind")}
            | {"name": observed["metadata"]["name"]}
        )
    message.observed.composite.resource["spec"]["crossplane"] = {
        "compositionRef": {"name": "network"},
        "resourceRefs": references,
    }
    return message


def composition(xr, step_input):
    step = {"step": "network", "functionRef": {"name": "function-ytt"}, "input": step_input}
    return {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "network"},
        "spec": {
            "compositeTypeRef": {key: xr[key] for key in ("apiVersion", "kind")},
            "pipeline": [step],
        },
    }


def write_project(folder, files):
    """A project of `files` templates of 22 kB. Each gives one resource, and holds more behind a
    switch, so that all must be compiled while the response stays small. Gives its size in bytes.
    """
    for number in range(files):
        parts = ['#@ load("@ytt:data", "data")\n']
        for part in range(12):
            name = f"part-{number}-{part}"
            if part:
                parts.append("#@ if/end data.values.everything:\n")
            parts.append(
                "---\napiVersion: example.org/v1\nkind: Part\nmetadata:\n"
                f"  annotations:\n    {NAME}: {name}\nspec:\n  fields:\n"
            )
            parts.extend(
                f"  - name: field-{field}-of-{name}\n"
                f'    owner: #@ "{{}}-{field}".format(data.values.name)\n'
                f"    description: What field {field} of {name} is for, in a sentence or so.\n"
                "    schema:\n      type: string\n      maxLength: 63\n      enum: [small, large]\n"
                for field in range(7)
            )
        (folder / f"part-{number}.yml").write_text("".join(parts))
    return sum(path.stat().st_size for path in folder.iterdir())
