"""`@ytt:regexp`, on RE2, whose syntax Go shares. Matching takes linear time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from function.patterns import PatternError, compile_pattern
from function.starlark.calls import call
from function.starlark.errors import StarlarkError
from function.starlark.unicode import code_points
from function.starlark.utf8 import decode, encode
from function.starlark.values import is_callable
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import Stateless, exported, string

# Quoted text, an escape, a character class, or the opening of a group that captures.
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?>\[:\^?[a-z]+:\]|\\.|[^\]])*+\]?"
    r"|(?P<group>\((?!\?)|\(\?P?<(?![=!])(?P<name>[^>]*)>)",
    re.DOTALL,
)
_NAME = re.compile(r"[A-Za-z0-9_]+")
_REFERENCE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)\})")
_GROUP_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_GO_WORDING = {
    "missing )": "missing closing )",
    "missing ]": "missing closing ]",
    "bad repetition operator": "invalid nested repetition operator",
    "no argument for repetition operator": "missing argument to repetition operator",
    "invalid repetition size": "invalid repeat count",
    "trailing \\": "trailing backslash at end of expression",
    "invalid perl operator": "invalid or unsupported Perl syntax",
    "invalid named capture group": "invalid named capture",
}


class _Pattern(NamedTuple):
    compiled: Any
    names: list[str | None]


@lru_cache(maxsize=128)
def _compile(source: str, capture: bool) -> _Pattern:
    if invalid := re.search("[\udc80-\udcff].*", decode(source), re.DOTALL):
        raise _syntax_error("invalid UTF-8", encode(invalid[0]))
    # Go lets groups share a name, and is stricter than RE2 on names and on `\C`.
    names: list[str | None] = [None]
    for token in _TOKEN.finditer(source):
        if token[0] == r"\C":
            raise _syntax_error("invalid escape sequence", token[0])
        if token["name"] is not None and not _NAME.fullmatch(token["name"]):
            raise _syntax_error("invalid named capture", token[0])
        if token["group"]:
            names.append(token["name"])
    try:
        return _Pattern(compile_pattern(source.encode("latin-1"), capture), names)
    except PatternError as error:
        problem, _, part = error.args[0].decode("latin-1").partition(": ")
        if part.startswith(("\\p{", "\\P{")) or "too large" in problem:  # Go may take these.
            hint = "name a Unicode class as RE2 does, such as \\p{Lu} or \\p{Greek}"
            message = f"regexp: RE2 cannot compile `{source}`: {problem}"
            raise Refusal(message, hint=hint if part else None) from None
        if part in ("(?<=", "(?<!"):
            problem, part = (
                "invalid named capture",
                "".join(source[source.find(part) :].partition(">")[:2]),
            )
        raise _syntax_error(_GO_WORDING.get(problem, problem), part) from None


def _syntax_error(problem: str, part: str) -> StarlarkError:
    return StarlarkError(f"error parsing regexp: {problem}: `{part}`")


def _search(compiled: Any, subject: bytes, position: int) -> Any:
    """The next match. RE2 also finds `\\B` between the bytes of one character, and Go does not."""
    while match := compiled.search(subject, position):
        position = match.start() + 1
        if not b"\x80" <= subject[position - 1 : position] < b"\xc0":
            break
    return match


@exported("regexp.match", 2)
def _match(source: Any, text: Any) -> bool:
    string(source)
    subject = code_points(string(text)).encode()
    return _search(_compile(source, False).compiled, subject, 0) is not None


@exported("regexp.replace", 3)
def _replace(source: Any, text: Any, replacement: Any) -> str:
    pattern = _compile(string(source), True)
    subject = string(text)
    template = None if is_callable(replacement) else decode(string(replacement))
    parts = []
    copied = 0
    for spans in _matches(pattern.compiled, subject):
        start, end = spans[0]
        parts.append(subject[copied:start])
        if template is None:
            parts.append(string(call(replacement, subject[start:end])))
        else:
            parts.append(_expand(template, subject, spans, pattern.names))
        copied = end
    return "".join(parts) + subject[copied:]


def _matches(compiled: Any, text: str) -> Iterator[list[tuple[int, int]]]:
    """The spans of each match's groups. As in Go, an invalid byte is matched as U+FFFD."""
    points = code_points(text)
    subject = points.encode()
    offsets = None
    if len(subject) != len(text):
        ours = accumulate((len(point.encode()) for point in points), initial=0)
        theirs = accumulate((len(encode(point)) for point in decode(text)), initial=0)
        offsets = {-1: -1, **dict(zip(ours, theirs, strict=True))}
    position, last_end = 0, -1
    while position <= len(subject) and (match := _search(compiled, subject, position)):
        spans = [match.span(group) for group in range(compiled.groups + 1)]
        start, end = spans[0]
        if end != last_end:  # An empty match right after another does not count.
            yield [(offsets[a], offsets[b]) for a, b in spans] if offsets else spans
        position, last_end = end + (start == end), end


def _expand(template: str, text: str, spans: list[tuple[int, int]], names: list[str | None]) -> str:
    def group(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        if name is None:
            return "$"
        if _GROUP_NUMBER.fullmatch(name):
            found = spans[int(name) : int(name) + 1]
        else:
            found = [span for span, own in zip(spans, names, strict=False) if own == name]
        return next((decode(text[start:end]) for start, end in found if start >= 0), "")

    return encode(_REFERENCE.sub(group, template))


REGEXP = Stateless("regexp", _match, _replace)
