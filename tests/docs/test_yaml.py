"""Runs every complete YAML example in the manual. No marker is needed.

A block is run if it is a Composition, an Operation, a YTT input, or a template that composes
something. It renders the nearest XR above it on the page, or else one with an empty spec.
A template also gets the nearest schema above it in its section. A block with a line of `...` is a
fragment. An input that needs a folder, an environment or a cluster object is only validated.
"""

import json
import re
from dataclasses import dataclass

import pytest

from function.compose.step.input import Input, validate
from function.manifests.reader import field, parse
from function.testing.cases import validate as validate_case
from tests.cli.authoring import (
    folder,  # noqa: F401
    printed,
    render,
    run,
    write,
)
from tests.docs.pages import PAGES, TUTORIAL, name, tokens

EMPTY_XR = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "app"}, "spec": {}}
FRAGMENT = re.compile(r"^\s*(#!? )?\.\.\.$", re.MULTILINE)
COMPOSES = re.compile(
    r"ytt\.fn\.crossplane\.io/composition-resource-name|xp\.annotations|meta\.ytt"
)
WHOLE = re.compile(r"^kind: (YTT|Composition|\w*Operation|Case)\b", re.MULTILINE)
INPUT = {"apiVersion": "ytt.fn.crossplane.io/v1beta1", "kind": "YTT", "source": "Inline"}


@dataclass
class Example:
    place: str
    document: dict
    xr: dict


def examples(page):
    xr, schema = None, {}
    for token in tokens(page):
        text = token.content
        if token.type == "heading_open":
            schema = {}
        if token.type != "fence" or token.info != "yaml" or FRAGMENT.search(text):
            continue
        place = f"{name(page)}:{token.map[0] + 1}"
        if WHOLE.search(text) or ("#@" not in text and not COMPOSES.search(text)):
            for document in parse(text.encode(), place):
                kind = str(field(document, "kind"))
                if WHOLE.match(f"kind: {kind}"):
                    yield Example(place, document, xr)
                elif (
                    "example.org/" in str(field(document, "apiVersion")) and "metadata" in document
                ):
                    xr = document
        elif COMPOSES.search(text) and "apiVersion:" in text:
            files = {} if "#@data/values-schema" in text else schema
            yield Example(place, INPUT | {"inline": text, "files": files}, xr)
        elif "#@data/values-schema" in text:
            schema = {"schema.yml": text}


def as_composition(step_input, xr):
    step = {"step": "example", "functionRef": {"name": "function-ytt"}, "input": step_input}
    wanted = {"apiVersion": xr["apiVersion"], "kind": xr["kind"]}
    return {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "spec": {"compositeTypeRef": wanted, "pipeline": [step]},
    }


def secrets(steps):
    """A stand-in for each credential, with the keys that the step's template reads."""
    for step in steps:
        for credential in step.get("credentials", ()):
            keys = re.findall(r'xp\.credentials\("[^"]+"\)\["([^"]+)"\]', step["input"]["inline"])
            content = {
                "metadata": credential["secretRef"],
                "stringData": dict.fromkeys(keys, "s3cr3t"),
            }
            yield {"apiVersion": "v1", "kind": "Secret", **content}


def stands_alone(parsed):
    lookups = [wanted for wanted in parsed.requirements.values() if not wanted.optional]
    return parsed.source == "Inline" and not parsed.libraries and not lookups


EXAMPLES = [example for page in PAGES if page != TUTORIAL for example in examples(page)]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.place)
def test_an_example_works(example):
    document, xr = example.document, example.xr or EMPTY_XR
    if document["kind"] == "Case":
        validate_case(document)
        return
    if document["kind"] == "YTT":
        document = as_composition(document, xr)
    steps = (field(document, "spec", "operationTemplate") or document)["spec"]["pipeline"]
    inputs = [step["input"] for step in steps if field(step, "input", "kind") == "YTT"]
    if not all(map(stands_alone, [validate(Input, given) for given in inputs])):
        return
    write("composition.yaml", json.dumps(document))
    write("secrets.yaml", "\n---\n".join(map(json.dumps, secrets(steps))))
    flags = ["--function-credentials", "secrets.yaml"]
    if document["kind"] == "Composition":
        write("xr.yaml", json.dumps(xr | document["spec"]["compositeTypeRef"]))
        assert printed(render(*flags))
    else:
        metadata = {"name": "watched", "namespace": "default"}
        write(
            "watched.yaml",
            json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}),
        )
        assert printed(run("render", "composition.yaml", "-w", "watched.yaml", *flags))


def test_the_examples_are_found():
    found = [example.place.partition(":")[0] for example in EXAMPLES]
    assert found.count("docs/recipes.md") == 4
    assert "README.md" in found
