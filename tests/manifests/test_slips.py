"""Slips of copying and typing get a message that names them, and are never misread."""

import pytest

from function.errors import UserError
from function.manifests.reader import objects, parse

CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.org
  names: {kind: Thing}
  scope: Namespaced
  versions:
  - {name: v1, schema: {openAPIV3Schema: {maxLength: 9.0}}}
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"```yaml\n{CRD}```\n", "hint: remove the lines of ```"),
        ('// Ours.\n{\n  "kind": "A",\n  "b": 1\n}\n', "hint: a comment begins with #"),
        ("status:\n  id:\xa0i-1\n", "f:2: a no-break space follows the colon"),
        (CRD.replace("Namespaced", "namespaced"), r'f:6: spec.scope .*mean "Namespaced"'),
    ],
)
def test_a_slip_is_named(text, message):
    with pytest.raises(UserError, match=message):
        objects(parse(text, "f"), "f")


def test_what_only_looks_like_a_slip_is_read():
    assert parse("text: Note:\xa0bien\n", "f") == [{"text": "Note:\xa0bien"}]
    assert len(objects(parse(CRD, "f"), "f")) == 1
