"""Each value here is what kubectl 1.34 made of the text, and each refusal is one of its own."""

import pytest

from function.errors import UserError
from function.manifests.reader import objects, parse

ANCHOR = "a: &a {x: 1, z: 3}\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (ANCHOR + "b:\n  !!merge <<: *a\n  z: 2", {"x": 1, "z": 2}),
        (ANCHOR + 'b: {!!merge "<<": *a}', {"x": 1, "z": 3}),
        (ANCHOR + "b: {x: 2, <<: *a}", {"x": 1, "z": 3}),
        (ANCHOR + 'b: {"<<": *a}', {"<<": {"x": 1, "z": 3}}),
        (ANCHOR + "b: {!!str <<: *a}", {"<<": {"x": 1, "z": 3}}),
        (ANCHOR + "c: &a 2\nb: *a", 2),
        ("b: !!binary |\n  aGVs\n  bG8=", "hello"),
        ("b: {!!binary aGk=: 1}", {"hi": 1}),
        ('b: [!!int "1", !!str 1, ! 1, !own:int 1, !!bool yes]', [1, "1", "1", "1", True]),
        ('{"b": "\\ud83d\\ude00 \\/ \x7f"}', "\U0001f600 / \x7f"),
        ('{\n\t"b"\n:\t[1e3, null, true, "1", {}]}', [1000.0, None, True, "1", {}]),
        ("{b: yes}", True),
    ],
)
def test_a_value_means_what_it_means_to_kubectl(text, value):
    [document] = parse(text.encode(), "a.yaml")
    assert repr(document["b"]) == repr(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: !!int x", "a.yaml:2: cannot decode !!str `x` as a !!int"),
        ("a: 1\nb: !!binary '*'", "a.yaml:2: !!binary value contains invalid base64"),
        ("a: 1\n~: b", "a.yaml:2: a key cannot be null"),
        ("a: &a 1\n---\nb: *a", "a.yaml:3: not valid YAML: found undefined alias"),
    ],
)
def test_what_kubectl_refuses_is_refused_with_its_line(text, message):
    with pytest.raises(UserError) as caught:
        parse(text.encode(), "a.yaml")
    assert message in caught.value.message


@pytest.mark.parametrize("text", ["a: &a [*a]", "a: &a {b: *a}"])
def test_an_anchor_that_holds_itself_is_refused(text):
    with pytest.raises(UserError, match=r"a\.yaml:1: "):
        parse(text.encode(), "a.yaml")


def test_json_objects_may_follow_one_another_and_keep_their_lines():
    first, second = parse(b'\xef\xbb\xbf{"a": 1}\r\n{\r\n  "a": 2\r\n}\r\n', "a.json")
    assert (first, second, str(second.where("a"))) == ({"a": 1}, {"a": 2}, "a.json:3")


def test_a_list_of_one_kind_gives_its_items():
    text = b"apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}"
    [item] = objects(parse(text, "a.yaml"), "a.yaml")
    assert item == {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
    assert str(item.where("kind")) == "a.yaml:4"
