import json
import random

import pytest

from function.starlark.utf8 import encode
from function.ytt.nodes import to_key
from function.ytt.yaml.reader import YamlError, load
from function.ytt.yaml.writer import write_json, write_yaml
from tests.ytt.yaml import texts


def test_every_string_reads_back_as_itself():
    generator = random.Random(0)
    for _ in range(3000):
        text = encode(texts.joined(generator, texts.STRING_PARTS, 5).replace("\u2028", "\u2027"))
        text = text.replace(encode("\u2029"), "")  # ytt cannot read a file with many of these two.
        tree = {text: [text, {"k": text}]}
        assert load(write_yaml(tree), "out.yml") == [tree]


def test_json_is_sorted_and_safe_for_html():
    written = write_json({"b": [1.0, 1e-7, None], "a": encode("<é\u2028\udcff")})
    assert written == '{"a":"\\u003cé\\u2028\\ufffd","b":[1,1e-7,null]}'.encode()
    assert json.loads(written)["a"] == "<é\u2028\ufffd"


@pytest.mark.parametrize(
    ("tree", "message"),
    [([float("nan")], "cannot hold NaN"), ({to_key(True): 1}, "must be strings, but found true")],
)
def test_json_refuses_what_it_cannot_hold(tree, message):
    with pytest.raises(YamlError, match=message):
        write_json(tree)
