"""`@ytt:json`."""

from typing import Any

from function.starlark import StarlarkError
from function.ytt.convert import take
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import (
    check_names,
    exported,
    exports,
    indent,
    string,
    switch,
)
from function.ytt.modules.json_reader import read_json
from function.ytt.yaml.syntax import YamlError
from function.ytt.yaml.writer import json_text


@exported("json.encode", 1, keywords=True)
def _encode(options: dict[str, Any], value: Any) -> str:
    check_names(options, "indent", "escape_html")
    tree = take(value)
    try:
        return json_text(tree, indent(options), escape_html=switch(options, "escape_html", True))
    except YamlError as error:
        if error.wording is None:
            raise Refusal(f"json.encode: {error.message}") from None
        raise StarlarkError(error.wording) from None


@exported("json.decode", 1)
def _decode(text: Any) -> Any:
    return read_json(string(text))


EXPORTS = exports("json", _encode, _decode)
