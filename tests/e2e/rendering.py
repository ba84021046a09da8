"""The real CLI's render command, which runs Crossplane's own reconciler."""

import functools
import re

import yaml

from tests.e2e.programs import attempt, output, program

NAME = "crossplane.io/composition-resource-name"
RECONCILER_CONDITIONS = ("Responsive", "Synced", "Succeeded", "ValidPipeline")


@functools.cache
def cli():
    printed = output(program("CROSSPLANE"), "version", "--client")
    version = tuple(map(int, re.search(r"v(\d+)\.(\d+)", printed).groups()))
    assert version >= (2, 3), f"these tests read the output of CLI 2.3 or later, not {printed}"
    return program("CROSSPLANE")


def render(*arguments, operation=False):
    noun = "operation" if operation else "composition"
    core = program("CROSSPLANE_CORE")
    return attempt(cli(), noun, "render", "--crossplane-binary", core, *arguments)


def composed(documents):
    """The composed resources among a render's documents, by name."""
    annotated = [(each.get("metadata", {}).get("annotations", {}), each) for each in documents]
    return {annotations[NAME]: each for annotations, each in annotated if NAME in annotations}


def documents(done):
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]


def without_the_reconciler(printed, xr):
    """A render's documents, less what the reconciler adds."""
    head, *rest = printed
    head.pop("spec", None)
    head["metadata"].pop("resourceVersion", None)
    conditions = head["status"].pop("conditions")
    if kept := [each for each in conditions if each["type"] not in RECONCILER_CONDITIONS]:
        head["status"]["conditions"] = kept
    for resource in composed(rest).values():
        metadata = resource["metadata"]
        if re.fullmatch(metadata.get("generateName", "") + "[0-9a-f]{12}", metadata["name"]):
            del metadata["name"]
        if "uid" not in xr["metadata"]:
            for owner in metadata.get("ownerReferences", []):
                owner["uid"] = ""
    return [head, *filter(None, (_result(e) if e["kind"] == "Result" else e for e in rest))]


def _result(event):
    """The function's result that an event reports, or None if it is the reconciler's own."""
    found = re.fullmatch(r'Pipeline step "(.+?)": (.*)', event["message"], re.DOTALL)
    return found and {
        "apiVersion": event["apiVersion"],
        "kind": "Result",
        "step": found[1],
        "severity": f"SEVERITY_{event['severity'].upper()}",
        "message": found[2],
    }


def comparable(printed):
    """Neither the order of conditions, nor an empty context or list of results, means anything."""
    status = printed[0]["status"]
    status.get("conditions", []).sort(key=lambda each: each["type"])
    if printed[0]["kind"] == "Operation":
        printed[0]["status"] = {key: value for key, value in status.items() if value != []}
    for each in printed:
        if each["kind"] == "Usage":  # Its name ends in a digest of the uid that the CLI makes up.
            each["metadata"]["name"] = each["metadata"]["name"].rpartition("-")[0]
    return [each for each in printed if each["kind"] != "Context" or each["fields"]]
