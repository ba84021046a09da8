"""A hold changes neither the values of an object's fields nor their owners."""

import pytest

from tests.compose.desired.model import MANAGER
from tests.compose.harness import made, thing

PORT = 'k:{"port":80}'


@pytest.mark.parametrize("operation", ["Apply", "Update"])
@pytest.mark.parametrize(
    ("live", "ours", "theirs", "sent"),
    [
        ({"added": "1"}, {}, {"f:added": {}}, {}),
        ({"added": "1"}, {}, {".": {}, "f:added": {}}, {}),
        ({"tags": {"added": "1"}}, {"f:tags": {}}, {"f:tags": {"f:added": {}}}, {"tags": {}}),
        (["added"], {}, {'v:"added"': {}}, []),
        ([{"port": 80}], {}, {PORT: {".": {}, "f:port": {}}}, []),
        (
            [{"port": 80, "tags": {"added": "1"}}],
            {PORT: {".": {}, "f:port": {}, "f:tags": {}}},
            {PORT: {"f:tags": {"f:added": {}}}},
            [{"port": 80, "tags": {}}],
        ),
        # Go escapes a <, a key may be left to its default, and a key may repeat.
        (["a<b", "added"], {'v:"a\\u003cb"': {}}, None, ["a<b"]),
        ([{"port": 80}, {"port": 81}], {'k:{"port":80,"via":"TCP"}': {}}, None, [{"port": 80}]),
        ([{"port": 80}, {"port": 81}, {"port": 80}], {PORT: {}}, None, [{"port": 80}] * 2),
        # Owned whole, as a selector is: by us alone, and by both.
        ({"app": "a"}, {}, None, {"app": "a"}),
        ({"app": "a"}, {}, {}, {"app": "a"}),
    ],
)
def test_what_another_manager_added_stays_its_own(embedded, live, ours, theirs, sent, operation):
    managed = [{"manager": MANAGER, "operation": "Apply", "fieldsV1": {"f:spec": {"f:it": ours}}}]
    if theirs is not None:
        fields = {"f:spec": {"f:it": theirs}}
        managed.append({"manager": "provider", "operation": operation, "fieldsV1": fields})
    observed = made(metadata={"managedFields": managed}, spec={"it": live})
    answer = embedded(thing("a", "spec: {it: {}}", hold="why"), observed={"a": observed})
    assert answer.resources["a"] == made(spec={"it": sent})


def test_a_key_that_left_string_data_is_claimed_under_data_unless_it_is_anothers(embedded):
    applied = {"f:stringData": {"f:stays": {}, "f:left": {}, "f:shared": {}}}
    managed = [
        {"manager": MANAGER, "operation": "Apply", "fieldsV1": applied},
        {"manager": "other", "fieldsV1": {"f:data": {"f:shared": {}}}},
    ]
    data = dict.fromkeys(["stays", "left", "shared", "added"], "YQ==")
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"managedFields": managed}}
    template = thing("a", "stringData: {stays: a}").replace("example.org/v1", "v1")
    answer = embedded(template.replace("Thing", "Secret"), observed={"a": secret | {"data": data}})
    assert answer.resources["a"]["data"] == {"left": "YQ=="}
