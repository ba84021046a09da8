"""Clusters for plans to read, as the model of Crossplane leaves them, and the command itself."""

import base64
import json
import zlib

import yaml

from function.compose import Config
from function.kube.objects import merged
from function.local import cluster, runners
from function.local.compositions import read_composition
from function.local.reconcile import Turn
from function.local.state import Listed, State, Surroundings
from function.manifests.reader import parse_value
from tests.cli.authoring import composition, run, step, write

AUTO_READY = "- {step: ready, functionRef: {name: function-auto-ready}}\n"
OTHER_FUNCTION = "- {step: other, functionRef: {name: function-kcl}}\n"


def document(name, body="", kind="Bucket", marks="", api_version="example.org/v1", metadata=""):
    """A template's document. `marks` are further arguments of xp.annotations."""
    head = f"---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n"
    head += f"  {metadata}\n" * bool(metadata)
    return f'{head}  annotations: #@ xp.annotations("{name}", {marks})\n{body}\n'


def core(name, kind, body, **more):
    return document(name, body, kind, api_version="v1", **more)


DB = document("db", "spec:\n  size: #@ data.values.size\n  zone: a", "Database")
LOGS = document("logs", "spec:\n  days: 7")


def app(name="web", namespace="shop", labels=None, machinery=None, **spec):
    """A v2 XR. With no namespace it is a v1 XR."""
    metadata = {"name": name, "labels": labels or {}} | (
        {"namespace": namespace} if namespace else {}
    )
    machinery = {"compositionRef": {"name": "apps"}} | (machinery or {})
    spec = {"size": "small"} | spec | ({"crossplane": machinery} if namespace else machinery)
    return {"apiVersion": "example.org/v1", "kind": "App", "metadata": metadata, "spec": spec}


def secret(name, namespace="shop", **values):
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}


def settled(template, xrs=None, around=(), rounds=2, **step_options):
    """The XRs, each followed by its resources, and then the objects `around` them.

    Their CompositionRevision follows the first XR.
    """
    text = composition(step(template, **step_options))
    steps = read_composition(parse_value(text.encode(), "before.yaml")).steps
    listed = Listed(around)
    surroundings = Surroundings(listed, listed, listed)
    objects = []
    name = f"apps-{zlib.crc32(text.encode()):08x}"
    metadata = {"name": name, "labels": {"crossplane.io/composition-name": "apps"}}
    revision = yaml.safe_load(text) | {"kind": "CompositionRevision", "metadata": metadata}
    revision["spec"]["revision"] = 1
    with runners.functions(Config(), 60) as functions:
        for xr in xrs or [app()]:
            live = {"compositionRevisionRef": {"name": name}}
            live = {"crossplane": live} if "crossplane" in xr["spec"] else live
            state = State(cluster.start(merged({"spec": live}, xr)))
            for _ in range(rounds):
                done = Turn(steps, state, surroundings).reconcile(functions)
                state = cluster.apply(state, done, surroundings).state
            objects += [state.xr, *state.observed.values()]
    return json.loads(json.dumps([objects[0], revision, *objects[1:], *around]))


def change_object(objects, kind, patch):
    index = next(index for index, found in enumerate(objects) if found["kind"] == kind)
    objects[index] = merged(objects[index], patch)
    return objects[index]


def dump(objects, file="cluster.yaml"):
    """As `kubectl get -o yaml` prints them."""
    listing = {"apiVersion": "v1", "items": objects, "kind": "List", "metadata": {}}
    return write(file, yaml.dump(listing, Dumper=yaml.CSafeDumper))


def propose(template, *more_steps, **step_options):
    write("composition.yaml", composition(step(template, **step_options), *more_steps))


def plan(*flags, source="cluster.yaml", **options):
    return run(
        "plan", "composition.yaml", *(["--from", source] if source else []), *flags, **options
    )


def planned(*flags, status=0, **options):
    result = plan("--output=json", *flags, **options)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def actions(report, index=0):
    return [(change["action"], change["name"]) for change in report["xrs"][index]["changes"]]


def fields(report, index=0):
    """Of all changes: each path's old and new value."""
    changes = report["xrs"][index]["changes"]
    return {it["path"]: (it["from"], it["to"]) for change in changes for it in change["fields"]}
