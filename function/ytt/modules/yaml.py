"""`@ytt:yaml`."""

import re
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.text import to_repr
from function.starlark.utf8 import encode
from function.starlark.values import Dict, List, dict_key
from function.ytt.convert import to_tree
from function.ytt.errors import OUR_WORDING, Refusal
from function.ytt.modules.arguments import Stateless, exported, string
from function.ytt.nodes import DocSet, is_empty
from function.ytt.yaml.reader import ArrayNode, MapNode, YamlError, parse
from function.ytt.yaml.writer import yaml_text

_QUOTED = re.compile(r"""(?<![^\s,:\[{])(?:"(?:\\.|[^"\\])*"|'[^']*')""", re.DOTALL)


def encode_yaml(value: Any) -> str:
    tree = to_tree(value)
    trees = [doc.value for doc in tree.docs] if type(tree) is DocSet else [tree]
    return "---\n".join([yaml_text(each) for each in trees if not is_empty(each)])


_encode = exported("yaml.encode", 1)(encode_yaml)


@exported("yaml.decode", 1)
def _decode(text: Any) -> Any:
    try:
        documents = parse(string(text).encode("latin-1"), "", comments=False)
    except YamlError as error:
        if error.wording is None:
            raise Refusal(encode(f"yaml.decode: line {error.line}: {error.message}")) from None
        hint = encode(f"line {error.line} of the text: {error.message}")
        mark = OUR_WORDING if _may_fail_otherwise(string(text)) else ""
        raise StarlarkError(mark + encode(f"yaml: {error.wording}"), hint) from None
    if len(documents) != 1:
        raise StarlarkError("Expected to find exactly one YAML document")
    return _to_value(documents[0].value)


def _may_fail_otherwise(text: str) -> bool:
    """Inside brackets ytt ends a string at a `?`, so it may meet another fault than libyaml."""
    unquoted = _QUOTED.sub("", text).replace("{", "[")
    return "?" in unquoted.partition("[")[2]


def _to_value(node: Any) -> Any:
    if type(node) is ArrayNode:
        return List([_to_value(item.value) for item in node.items])
    if type(node) is not MapNode:
        return node
    result = Dict()
    seen = set()
    for item in node.items:
        if (typed := (type(item.key), item.key)) in seen and item.key == item.key:
            raise Refusal(f"yaml.decode: line {item.line} repeats the key {to_repr(item.key)}")
        seen.add(typed)
        result[dict_key(item.key)] = _to_value(item.value)
    return result


YAML = Stateless("yaml", _encode, _decode)
