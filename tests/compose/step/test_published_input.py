import json

import jsonschema
import pytest

from input.generate import ROOT, generated
from tests.compose.harness import plain, request, thing

EVERY_FIELD = {
    "metadata": {"name": "a"},
    "fileSystem": {"dirPath": "/templates"},
    "environment": {"key": "templates"},
    "files": {"schema.yml": ""},
    "libraries": {},
    "requirements": {
        "a": {"apiVersion": "v1", "kind": "A", "matchNameFrom": "spec.a", "optional": True},
        "b": {"apiVersion": "v1", "kind": "B", "matchLabelsFrom": {"a": "kind"}, "namespace": ""},
    },
    "values": [
        {"source": "Inline", "inline": {"a": [1]}},
        {"source": "Composite", "fieldPath": "spec", "ignoreUndeclared": True},
    ],
    "overlayDesired": True,
    "autoReady": True,
    "ttl": "1m30s",
}


@pytest.mark.parametrize(("path", "text"), generated().items(), ids=list(generated()))
def test_a_generated_file_is_current(path, text):
    assert (ROOT / path).read_text() == text, "run `make input`"


@pytest.mark.parametrize(
    ("change", "valid"),
    [({}, True), ({"autoready": True}, False), ({"ttl": "1"}, False), ({"source": "Git"}, False)],
)
def test_the_json_schema_agrees_with_the_function(embedded, change, valid):
    schema = json.loads((ROOT / "input/ytt.schema.json").read_text())
    given = request(thing("a"), **EVERY_FIELD | change)
    assert jsonschema.Draft202012Validator(schema).is_valid(plain(given.input)) == valid
    assert (embedded(given).outcome.label != "fatal") == valid
