"""The real CLI's render command, which has changed its name and flags between versions."""

import functools
import re

import yaml

from tests.e2e.programs import attempt, output, program

NAME = "crossplane.io/composition-resource-name"
RECONCILER_CONDITIONS = ("Responsive", "Synced", "Succeeded", "ValidPipeline")


@functools.cache
def cli_version():
    printed = output(program("CROSSPLANE"), "version", "--client")
    return tuple(map(int, re.search(r"v(\d+)\.(\d+)", printed).groups()))


def render(*arguments, operation=False):
    version = cli_version()
    if version >= (2, 3):
        noun = "operation" if operation else "composition"
        command = [noun, "render", "--crossplane-binary", program("CROSSPLANE_CORE")]
    elif operation:
        command = ["alpha", "render", "op"]
    else:
        command = ["render"] if version >= (1, 17) else ["beta", "render"]
    return attempt(program("CROSSPLANE"), *command, *arguments)


def composed(documents):
    """The composed resources among a render's documents, by name."""
    annotated = [(each.get("metadata", {}).get("annotations", {}), each) for each in documents]
    return {annotations[NAME]: each for annotations, each in annotated if NAME in annotations}


def documents(done):
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]


def without_the_reconciler(printed, xr):
    """A render's documents, less what the reconciler adds to those of a CLI from 2.3 on."""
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
    """The CLI's versions disagree on the order of conditions, and on printing an empty context."""
    printed[0]["status"].get("conditions", []).sort(key=lambda each: each["type"])
    return [each for each in printed if each["kind"] != "Context" or each["fields"]]
