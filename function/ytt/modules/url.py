"""`@ytt:url`."""

import re
from dataclasses import replace
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.values import Dict, List, Set, elements, mapping_items
from function.ytt.convert import to_tree
from function.ytt.fragment import go_data_type
from function.ytt.modules.arguments import Parsed, exported, exports, method, string
from function.ytt.modules.url_parser import Url, escape, parse_url, unescape
from function.ytt.nodes import GO_ARRAY, GO_MAP


def _escape_query(text: str) -> str:
    return escape(text, " ").replace(" ", "+")


def _unescape_query(text: str) -> str:
    unescape(text)  # An error quotes the text as it was written.
    return unescape(text.replace("+", " "))


@exported("url.path_segment_encode", 1)
def _path_segment_encode(text: Any) -> str:
    return escape(string(text), "$&+:=@")


@exported("url.path_segment_decode", 1)
def _path_segment_decode(text: Any) -> str:
    return unescape(string(text))


@exported("url.query_param_value_encode", 1)
def _query_param_value_encode(text: Any) -> str:
    return _escape_query(string(text))


@exported("url.query_param_value_decode", 1)
def _query_param_value_decode(text: Any) -> str:
    return _unescape_query(string(text))


@exported("url.query_params_encode", 1)
def _query_params_encode(params: Any) -> str:
    to_tree(params)  # It refuses what is not data.
    _expect(params, GO_MAP, "argument to be a map")
    pairs = []
    for key, values in mapping_items(params) or ():
        _expect(key, "string", "map key to be string")
        _expect(values, GO_ARRAY, "map value to be array")
        for value in elements(values) or ():
            _expect(value, "string", "array value to be string")
            pairs.append((key, value))
    pairs.sort(key=lambda pair: pair[0])
    return "&".join(f"{_escape_query(key)}={_escape_query(value)}" for key, value in pairs)


def _expect(value: Any, wanted: str, description: str) -> None:
    found = GO_ARRAY if type(value) is Set else go_data_type(value)
    if found != wanted:
        raise StarlarkError(f"expected {description}, but was {found}")


@exported("url.query_params_decode", 1)
def _query_params_decode(text: Any) -> Dict:
    params: dict[str, List] = {}
    for pair in filter(None, re.split("[&;]", string(text))):
        key, _, value = pair.partition("=")
        params.setdefault(_unescape_query(key), List()).append(_unescape_query(value))
    return Dict(sorted(params.items()))


@exported("url.parse", 1)
def _parse(text: Any) -> Parsed:
    return _url_value(parse_url(string(text)))


def _url_value(url: Url) -> Parsed:
    user = url.user and Parsed(
        "url.user", name=url.user[0], password=url.user[1], string=method("string", url.user_text)
    )
    return Parsed(
        "url.value",
        user=user,
        without_user=method("url.value.without_user", lambda: _url_value(replace(url, user=None))),
        string=method("url.value.string", url.text),
        hostname=method("url.value.hostname", url.hostname),
    )


EXPORTS = exports(
    "url",
    _path_segment_encode,
    _path_segment_decode,
    _query_param_value_encode,
    _query_param_value_decode,
    _query_params_encode,
    _query_params_decode,
    _parse,
)
