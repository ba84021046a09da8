"""A patch's transforms, as expressions.

The function reads every number as a float64, and so its `%d` writes `%!d(float64=3)`. The
template writes the same, because a live object has it. `mode: Resources` had integers, and so has
the environment once a patch has written to it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from function.kube.objects import has_null
from function.patches import model
from function.patches.code import SELF, Names, Value, call, literal, operand, spread, use
from function.patches.model import Untranslatable
from function.patterns import PatternError, compile_pattern
from function.wording import plural

T = TypeVar("T")
SCALARS = ("string", "integer", "int64", "number", "boolean")
_WHOLE = ("integer", "int64")
_CLAMPED = "clamped"
"""The type of a number that is an int64 only if it has hit its limit."""
_VERB = re.compile(r"%([-+# 0]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)", re.DOTALL)
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}


def type_of(value: Any) -> str | None:
    return "object" if isinstance(value, dict) else _TYPES.get(type(value))


def needed(value: T | None, what: str) -> T:
    if value is None:
        raise Untranslatable(f"it has no {what}")
    return value


def to_string(value: Value) -> str:
    """A string as it is, and anything else as JSON."""
    if value.type == "string":
        return value.code
    if value.type in _WHOLE:
        return f"str({value.code})"
    return f"{use('json')}.encode({value.code})" if value.type else call("to_string", value.code)


def stringified(value: Value) -> Value:
    if value.type == "string":
        return value
    return value.giving(to_string(value), "string", is_total=value.is_total and not value.type)


def _compiled(pattern: str) -> Any:
    try:
        return compile_pattern(pattern)
    except PatternError:
        raise Untranslatable(f"{pattern} is not a regular expression") from None


def _pattern(pattern: str) -> str:
    is_raw = "\\" in pattern and '"' not in pattern and pattern.isprintable()
    return f'r"{pattern}"' if is_raw else literal(pattern)


@dataclass(frozen=True)
class Transforms:
    """Those of one patch. `words` name its target, and so its tables."""

    names: Names
    words: Sequence[str]
    has_integers: bool
    notify: Callable[[str], None]

    def apply(self, value: Value, transform: model.Transform) -> Value:
        match transform.type:
            case "map":
                table = needed(transform.map, "map")
                return self._one_of(value, f"{self._table(table)}[{value.code}]", table.values())
            case "match":
                return self._match(value, needed(transform.match, "match"))
            case "math":
                return self._math(value, needed(transform.math, "math"))
            case "string":
                return self._string(value, needed(transform.string, "string"))
            case "convert":
                return _convert(value, needed(transform.convert, "convert"))

    def _table(self, table: dict[str, Any]) -> str:
        *words, last = self.words
        if not re.search("(?<![su])s$", last):
            last = f"{last}s" if last.endswith("z") else plural(last)  # An az is no noun.
        return self.names.variable([*words, last], spread(table))

    def _one_of(self, value: Value, code: str, results: Any) -> Value:
        types = set(map(type_of, results))
        return value.giving(
            code,
            types.pop() if len(types) == 1 else None,
            has_nulls=has_null(list(results)),
            is_filled=all(isinstance(each, str) and each for each in results),
        )

    def _match(self, value: Value, match: model.Match) -> Value:
        is_input = match.fallbackTo == "Input"
        results = [each.result for each in match.patterns]
        results.append("" if is_input else match.fallbackValue)
        if all(each.type == "literal" for each in match.patterns):
            table: dict[str, Any] = {}
            for each in match.patterns:
                table.setdefault(needed(each.literal, "literal"), each.result)
            fallback = value.code if is_input else literal(match.fallbackValue)
            code = f"{self._table(table)}.get({value.code}, {fallback})"
            return self._one_of(value, code, results)
        lines = [f"def {SELF}(value):"]
        for index, each in enumerate(match.patterns):
            if each.type == "literal":
                test = f"value == {literal(needed(each.literal, 'literal'))}"
            else:
                _compiled(pattern := needed(each.regexp, "regexp"))
                test = f"{use('regexp')}.match({_pattern(pattern)}, value)"
            lines += [
                f"  {'elif' if index else 'if'} {test}:",
                f"    return {literal(each.result)}",
            ]
        fallback = "value" if is_input else literal(match.fallbackValue)
        lines += ["  end", f"  return {fallback}", "end"]
        name = self.names.define([*self.words[:-1], f"{self.words[-1]} for"], "\n".join(lines))
        return self._one_of(value, f"{name}({value.code})", results)

    def _math(self, value: Value, math: model.Math) -> Value:
        kind = value.type
        if kind not in (None, "number", _CLAMPED, *_WHOLE):
            raise Untranslatable(f"it does math on a value of type {kind}, which always fails")
        if math.type == "Multiply":
            return value.giving(
                f"{operand(value.code)} * {needed(math.multiply, 'multiply')}", kind
            )
        if math.type == "ClampMin":
            whole, helper, limit = "max", "at_least", needed(math.clampMin, "clampMin")
        else:
            whole, helper, limit = "min", "at_most", needed(math.clampMax, "clampMax")
        code = f"{whole if kind in _WHOLE else use(helper)}({value.code}, {limit})"
        return value.giving(code, kind if self.has_integers or kind == "int64" else _CLAMPED)

    def _text(self, value: Value) -> str:
        """What the string transforms work on: the value as `%v` prints it."""
        if value.type == "string":
            return operand(value.code)
        if value.type == "boolean":
            return f"str({value.code}).lower()"
        if self._is_integer(value):
            return f"str({value.code})"
        return call("text", value.code, *["whole=True"] * self.has_integers)

    def _is_integer(self, value: Value) -> bool:
        return value.type == "int64" or (self.has_integers and value.type == "integer")

    def _string(self, value: Value, string: model.String) -> Value:
        text = self._text(value)
        match string.type:
            case "Format":
                return self.format(needed(string.fmt, "fmt"), [value])
            case "Convert":
                code = _conversions(value, text)[needed(string.convert, "convert")]
            case "TrimPrefix" | "TrimSuffix":
                helper = "trim_prefix" if string.type == "TrimPrefix" else "trim_suffix"
                code = call(helper, text, literal(needed(string.trim, "trim")))
            case "Regexp":
                regexp = needed(string.regexp, "regexp")
                if not 0 <= regexp.group <= _compiled(regexp.match).groups:
                    raise Untranslatable(f"{regexp.match} has no group {regexp.group}")
                group = [str(regexp.group)] * bool(regexp.group)
                code = call("extract", _pattern(regexp.match), text, *group)
            case "Join":
                code = self._joined(value, needed(string.join, "join").separator)
            case "Replace":
                replace = needed(string.replace, "replace")
                code = f"{text}.replace({literal(replace.search)}, {literal(replace.replace)})"
        return value.giving(code, "string")

    def _joined(self, value: Value, separator: str) -> str:
        item = "item" if value.type == "strings" else call("text", "item")
        loop = f"for item in {operand(value.code)}"
        if len(separator.encode()) > 1:
            self.notify(
                "it leaves part of the separator at the end today, and so does the template"
            )
            return f'"".join([{item} + {literal(separator)} {loop}])[:-1]'
        items = value.code if value.type == "strings" else f"[{item} {loop}]"
        return f"{literal(separator)}.join({items})"

    def format(self, fmt: str, values: Sequence[Value]) -> Value:
        """Go's `Sprintf`, as a call of `format`."""
        if fmt == "%s" and [value.type for value in values] == ["string"]:
            return values[0]
        texts, shown = self._pieces(fmt, values)
        arguments = list(dict.fromkeys(shown))
        pattern = templated = ""
        for text, code in zip(texts, [*shown, None], strict=True):
            pattern += text.replace("{", "{{").replace("}", "}}")
            templated += text
            if code:
                pattern += "{}" if arguments == shown else f"{{{arguments.index(code)}}}"
                templated += f"(@= {code} @)"
        bare = [code[4:-1] if re.fullmatch(r"str\([^()]*\)", code) else code for code in arguments]
        code = f"{literal(pattern)}.format({', '.join(bare)})" if shown else literal(texts[0])
        can_be_text = "\n" in fmt.rstrip("\n") and shown and not re.search(r"\(@|@\)", fmt)
        return Value(
            shown[0] if pattern == "{}" else code,
            tuple(dict.fromkeys(guard for value in values for guard in value.guards)),
            "string",
            text=templated if can_be_text else None,
            is_filled=any(texts) or any(value.is_filled for value in values),
            is_status=any(value.is_status for value in values),
        )

    def _pieces(self, fmt: str, values: Sequence[Value]) -> tuple[list[str], list[str]]:
        """The texts of a format, and the code of the string between each two."""
        texts, shown = [""], []
        place = following = 0
        is_indexed = False
        for found in _VERB.finditer(fmt):
            texts[-1] += fmt[place : found.start()]
            place = found.end()
            index, verb = found[4], found[5]
            if index:
                following, is_indexed = int(index) - 1, True
            if verb == "%":
                texts[-1] += "%"
            elif 0 <= following < len(values):
                shown.append(self._verb(found, values[following]))
                texts.append("")
                following += 1
            elif verb.isalpha():
                texts[-1] += (mistake := f"%!{verb}({'BADINDEX' if index else 'MISSING'})")
                self._misprints(mistake)
            else:
                raise Untranslatable(f"its format has {found[0]!r}; write a percent sign as %%")
        texts[-1] += fmt[place:]
        if not is_indexed and (extra := values[following:]):
            self._misprints("%!(EXTRA ...)")
            for index, value in enumerate(extra):
                texts[-1] += ", " if index else "%!(EXTRA "
                if value.type == "string":
                    texts[-1] += "string="
                    shown.append(value.code)
                elif value.type is None or value.type in ("integer", "number", "boolean"):
                    shown.append(f"{call('text', value.code, literal('_'))}[4:-1]")
                else:
                    raise Untranslatable("its format has fewer verbs than it has values")
                texts.append("")
            texts[-1] += ")"
        return texts, shown

    def _misprints(self, mistake: str) -> None:
        self.notify(f"its format writes {mistake} today, and so does the template")

    def _verb(self, found: re.Match[str], value: Value) -> str:
        flags, width, precision, _, verb = found.groups()
        kind, code = value.type, value.code
        is_integer = self._is_integer(value) or (self.has_integers and not kind and verb in "dxXo")
        is_plain = not flags and not width and precision is None
        if flags.strip("-0") or (precision is not None and verb not in "fs"):
            raise Untranslatable(f"its format has {found[0]}, whose flags ytt's format lacks")
        if verb == "v":
            shown = self._text(value)
        elif kind == _CLAMPED:
            raise Untranslatable(
                f"its {found[0]} works for only some results of the clamp; convert to int first"
            )
        elif verb == "s" and kind in (None, "string"):
            shown = code if kind else call("string", code)
            if precision is not None:
                shown = f'"".join(list({operand(shown)}.codepoints())[:{int(precision or 0)}])'
        elif verb == "q" and kind in (None, "string"):
            shown = f"repr({code})"
        elif verb == "t" and kind == "boolean":
            shown = self._text(value)
        elif verb and verb in "dxXo" and is_integer:
            shown = f"str({code})" if verb == "d" else f'"%{verb}" % {operand(code)}'
        elif verb == "f" and not is_integer and kind in (None, "integer", "number"):
            places = 6 if precision is None else int(precision or 0)
            is_whole = kind == "integer" and not places
            shown = f"str({code})" if is_whole else call("decimals", code, str(places))
        elif verb and verb in "sdt" and is_plain:
            if kind or verb == "d":
                self._misprints(f"%!{verb}(...) in place of its value")
            has_ints = self.has_integers or kind == "int64"
            shown = call("text", code, literal(verb), *["whole=True"] * has_ints)
        else:
            raise Untranslatable(
                f"its format has {found[0]!r}, which ytt cannot write for this value"
            )
        if not width:
            return shown
        if "-" in flags:
            return call("padded", shown, f"-{width}")
        return call("padded", shown, width, *['"0"'] * ("0" in flags))


def _conversions(value: Value, text: str) -> dict[str, str]:
    hashed = to_string(value)
    return {
        "ToUpper": f"{text}.upper()",
        "ToLower": f"{text}.lower()",
        "ToBase64": f"{use('base64')}.encode({text})",
        "FromBase64": f"{use('base64')}.decode({text})",
        "ToJson": f"{use('json')}.encode({value.code})",
        "ToSha1": call("sha1", hashed),
        "ToSha256": f"{use('sha256')}.sum({hashed})",
        "ToSha512": call("sha512", hashed),
        "ToAdler32": call("adler32", hashed),
    }


def _convert(value: Value, convert: model.Convert) -> Value:
    code, kind = value.code, value.type
    match convert.toType:
        case "string":
            return stringified(value)
        case "int" | "int64":
            return value.giving(code if kind in _WHOLE else f"int({code})", "int64")
        case "bool":
            return value.giving(code if kind == "boolean" else call("to_bool", code), "boolean")
        case "float64" if convert.format == "quantity":
            return value.giving(call("quantity", code), "number")
        case "float64":
            return value.giving(f"float({code})", "number")
    if kind == convert.toType or (kind, convert.toType) == ("strings", "array"):
        return value
    if kind and (kind != "string" or convert.format != "json"):
        raise Untranslatable(f"only a string with format: json converts to an {convert.toType}")
    code = f"{use('json')}.decode({code})" if kind else call("from_json", code)
    is_formatted = ".format(" in value.code and "null" not in value.code
    return value.giving(code, convert.toType, has_nulls=not is_formatted)
