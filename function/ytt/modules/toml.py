"""`@ytt:toml`."""

import math
import re
import tomllib
from typing import Any

from function.starlark import Dict, List, StarlarkError
from function.starlark.unicode import encode
from function.ytt.convert import take
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import check_names, exported, exports, indent, string
from function.ytt.modules.toml_writer import write_toml
from function.ytt.unreadable import OUR_WORDING

_STRING_OR_COMMENT = re.compile(
    r"""#[^\n]*|'''(.*?'{0,2})'''(?!')|"{3}(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'""",
    re.DOTALL,
)
_BACKSLASH_RETURN = re.compile(r"\0[ \t]*\r\Z")


@exported("toml.encode", 1, keywords=True)
def _encode(options: dict[str, Any], value: Any) -> str:
    check_names(options, "indent")
    return write_toml(take(value), " " * (indent(options) or 2))


@exported("toml.decode", 1)
def _decode(text: Any) -> Any:
    try:
        source = string(text).encode("latin-1").decode()
        if "'''" in source or '"""' in source:
            source = _STRING_OR_COMMENT.sub(_multi_line_string, source)
        return _to_value(tomllib.loads(source, parse_float=_parse_float))
    except ValueError as error:
        raise StarlarkError(f"toml: {OUR_WORDING}{encode(str(error))}") from None


def _multi_line_string(token: re.Match[str]) -> str:
    """The token, written so that tomllib reads it as ytt does."""
    if token[0].startswith('"""'):
        lines = token[0].replace("\\\\", "\0").split("\n")[:-1]
        continued = [line.rstrip(" \t\r").endswith("\\") for line in lines]
        if continued != sorted(continued) or any(map(_BACKSLASH_RETURN.search, lines)):
            raise Refusal(
                "toml.decode: ytt misreads a string's line breaks after a line that ends in \\",
                hint="write those line breaks as \\n",
            )
    if token[1] is None:
        return token[0]
    # ytt keeps CRLF in a literal string. tomllib does only if the CR is an escape.
    escaped = re.sub(r'["\\]', r"\\\g<0>", re.sub(r"\A\r\n", "\n", token[1]))
    return '"""' + escaped.replace("\r\n", "\\r\n") + '"""'


def _parse_float(text: str) -> float:
    number = float(text)
    if math.isinf(number) and "inf" not in text:
        raise ValueError(f"{text} is out of range for float64")
    return number


def _to_value(data: Any) -> Any:
    if isinstance(data, str):
        return encode(data)
    if isinstance(data, dict):
        return Dict({encode(key): _to_value(data[key]) for key in sorted(data)})
    if isinstance(data, list):
        return List([_to_value(item) for item in data])
    if not isinstance(data, int | float):
        raise Refusal(f"toml.decode: ytt has no type for the date or time {data}", hint="quote it")
    if isinstance(data, int) and not -(2**63) <= data < 2**63:
        raise ValueError(f"{data} is out of range for int64")
    return data


EXPORTS = exports("toml", _encode, _decode)
