"""Prepares a file for libyaml, which differs from ytt's older scanner on a few characters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from function.ytt.yaml.comments import LINE_BREAK
from function.ytt.yaml.syntax import YamlError

_EXPLICIT_START = re.compile(r"[ \t\r\n]*---[ \t\r\n]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# To ytt a byte order mark is a letter, `[a:]` holds "a:", `\'` is an escape and `\/` is none.
_DISPUTED = re.compile(r"""\ufeff|:(?=[,\]}])(?<![\s"',?\[\]{}]:)|\\\\|\\(?=['/])""")
# To ytt, commas and square brackets are part of a tag. libyaml ends the tag there.
_LONG_TAG = re.compile(r"(?<![^\s,:?\[\]{}])![!#-;=?-Z_a-z~]{0,200}[,\[\]]")
_PRIVATE_USE = re.compile(r"[\U000f0000-\U000fffff]|\\U000[fF][0-9a-fA-F]{4}")


class Source:
    """A file's `text`, and a `parsable` copy in which stand-ins hide the disputed characters.

    `first_line` is the file's line number for the text's first line.
    """

    def __init__(self, content: bytes, path: str) -> None:
        self.path = path
        text = self._decode(content)
        self.first_line = 1
        if not _EXPLICIT_START.match(text):
            text = "---\n" + text
            self.first_line = 0
        self.text = self.parsable = text
        self._stand_ins: dict[str, str] = {}
        if _DISPUTED.search(text):
            self._stand_ins = dict(zip("\ufeff:\\", self._unused_characters(), strict=False))
            self.parsable = _DISPUTED.sub(lambda m: self._stand_ins.get(m[0], m[0]), text)

    def _decode(self, content: bytes) -> str:
        try:
            text = content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            wording = _utf8_fault(content[error.start : error.start + 4])
            raise YamlError(
                f"{wording}: save the file as UTF-8", self.path, line, wording
            ) from None
        if match := _UNPRINTABLE.search(text):
            line = text.count("\n", 0, match.start()) + 1
            wording = "control characters are not allowed"
            raise YamlError(f"{wording}: found U+{ord(match[0]):04X}", self.path, line, wording)
        return text

    def _unused_characters(self) -> Iterator[str]:
        used = {ord(s) if len(s) == 1 else int(s[2:], 16) for s in _PRIVATE_USE.findall(self.text)}
        yield from (chr(code) for code in range(0xF0000, 0xFFFFE) if code not in used)
        raise YamlError("the file uses too many private use characters", self.path)

    def restore(self, event: Any) -> str:
        """A scalar's text without the stand-ins."""
        scalar: str = event.value
        for original, stand_in in self._stand_ins.items():
            if original == "\\" and event.style == '"':
                if error := self._escaped_slash(event.start_mark.index, event.end_mark.index):
                    raise error
                original = ""
            scalar = scalar.replace(stand_in, original)
        return scalar

    def _escaped_slash(self, start: int, end: int) -> YamlError | None:
        """The error for a `\\/` in this part of a double-quoted scalar, if there is one."""
        stand_in = self._stand_ins.get("\\")
        index = self.parsable.find(stand_in + "/", start, end) if stand_in else -1
        if index < 0:
            return None
        line = len(LINE_BREAK.findall(self.text[:index])) + self.first_line
        problem = "found unknown escape character"
        wording = f"line {line}: {problem}" if line > self.first_line else problem
        return YamlError(f"{problem}: write / for \\/", self.path, line, wording)

    def check_line(self, line: int) -> None:
        """Refuse a last item that lies past the file's last line feed. ytt panics on it."""
        if line > self.text.count("\n") + self.first_line:
            message = "lines must end in LF or CRLF: found a lone CR, U+0085, U+2028 or U+2029"
            first = next(m for m in LINE_BREAK.finditer(self.text) if "\n" not in m[0])
            line = self.text.count("\n", 0, first.start()) + self.first_line
            raise YamlError(message, self.path, line)

    def syntax_error(self, error: yaml.MarkedYAMLError) -> YamlError:
        """libyaml's complaint, with the file's line."""
        assert error.problem_mark
        if error.context_mark and "quoted scalar" in str(error.context):
            start, end = error.context_mark.index, error.problem_mark.index
            if self.text[start] == '"' and (earlier := self._escaped_slash(start, end)):
                return earlier
        wording = message = str(error.problem)
        line = error.problem_mark.line + self.first_line
        if self.parsable[error.problem_mark.index :][:1] == self._stand_ins.get(":"):
            # After an anchor, an alias or a tag, only the stand-in is a fault.
            return YamlError("found unexpected ':': put a space after it", self.path, line)
        if _LONG_TAG.search(self.text, 0, error.problem_mark.index + 1):
            cause = "a comma or a bracket follows a tag: put a space between them"
            return YamlError(f"{message} ({cause})", self.path, line)
        if error.problem_mark.line:
            # ytt names the line above for a fault of structure.
            named = line - isinstance(error, yaml.parser.ParserError)
            if not named:
                return YamlError(f"{message} (ytt crashes on this)", self.path, line)
            wording = f"line {named}: {wording}"
        if message == "found unexpected ':'":  # ytt reads `[a :]`, and libyaml cannot.
            return YamlError(f"{message}: quote the string", self.path, line)
        if "\ufeff" in self.text:
            message += " (ytt takes a byte order mark for text: save the file without one)"
        elif self.text[error.problem_mark.index :][:1] == "\t":
            message += " (a tab: indent with spaces)"
        elif error.context_mark and "while scanning a" in str(error.context):
            line = error.context_mark.line + self.first_line
        if (index := self.text.rfind(":\xa0", 0, error.problem_mark.index)) >= 0:
            place = self.text.count("\n", 0, index) + self.first_line
            message += f" (line {place} has a no-break space after a colon)"
        last_line = self.text.count("\n", 0, -1) + self.first_line
        return YamlError(message, self.path, max(1, min(line, last_line)), wording)


def _utf8_fault(sequence: bytes) -> str:
    """libyaml's words for bytes that are not UTF-8. They are ytt's, and templates can read them."""
    try:
        yaml.compose(b"# " + sequence, yaml.CBaseLoader)
    except yaml.reader.ReaderError as error:
        return str(error.reason)
    raise AssertionError("libyaml takes what Python's codec refuses")
