"""Gives the commands' errors and findings a range in a file, and a fix where they suggest one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from function.compose import Cause, Finding
from function.errors import Position, UserError
from function.lsp import symbols
from function.lsp.limits import Stopped
from function.lsp.reports import Problem
from function.lsp.text import Documents, Edit, Home, Span, Template
from function.manifests.reader import Manifest
from function.starlark.errors import CompileError, LimitError
from function.starlark.parser import parse
from function.starlark.utf8 import decode, encode
from function.wording import Advice
from function.ytt import ANNOTATIONS


class Placer:
    """For the files of one ytt directory. `otherwise` is blamed for what lies in none of them."""

    def __init__(
        self, homes: Mapping[str, Home | None], documents: Documents, otherwise: Span
    ) -> None:
        self._homes, self._documents, self._otherwise = homes, documents, otherwise

    def template(self, path: str) -> Template | None:
        home = self._homes.get(path)
        return self._documents.template(home) if home else None

    def at(self, path: str, line: int, cause: Cause) -> Problem:
        if template := self.template(path):
            return placed(template, line - 1, cause)
        message = f"{path}:{line}: {cause.text}" if path else cause.text
        return Problem(self._otherwise, message, cause.finding)

    def finding(self, finding: Finding) -> Problem:
        return self.at(finding.file, finding.line, finding.cause)._replace(severity="Warning")

    def stopped(self, error: Stopped) -> Problem:
        own = (frame for frame in reversed(error.stack) if self.template(frame.path))
        path, line, _ = next(own, ("", 0, ""))
        return self.at(path, line, Cause(error.message))

    def error(self, cause: Cause) -> Iterator[Problem]:
        """It also shows in each file that led to it."""
        lines: dict[str, int] = {}
        for path, line in cause.places:
            if self.template(path):
                lines.setdefault(path, line)
        first = next(iter(cause.places), None)
        elsewhere = f"{first[0]}:{first[1]}: {cause.text}" if first else cause.text
        if not lines:
            yield Problem(self._otherwise, elsewhere, cause.finding)
        for place in lines.items():
            yield self.at(*place, cause if place == first else cause._replace(text=elsewhere))

    def invalid_values(self, causes: Iterable[Cause], xr: Manifest) -> Iterator[Problem]:
        """Each shows in the sample XR, and where the schema declares the value."""
        templates = [found for path in self._homes if (found := self.template(path))]
        for cause in causes:
            path = cause.value or ("",)
            declared = symbols.declaration(templates, [*map(str, path[path[0] == "spec" :])])
            if declared:
                yield placed(declared[0], declared[1].line - 1, cause)
            if xr.file and path[0] == "spec":
                yield at_place(xr.where(*path), cause, self._documents)
            elif not declared:
                yield Problem(self._otherwise, cause.text)


def guess(problem: Problem, lacking: str) -> Problem:
    """For an error that may come only of what the editor cannot know."""
    message = f"with no {lacking} given: {problem.message}"
    return problem._replace(message=message, severity="Warning")


def at_place(where: Position, cause: Cause, documents: Documents) -> Problem:
    return placed(documents[os.path.realpath(where.file)].whole, where.line - 1, cause)


def of_user_error(error: UserError, file: str, documents: Documents) -> list[Problem]:
    """It shows in `file` too, since that is left unchecked."""
    problems = [
        at_place(where or Position(file), Cause(text, advice=advice), documents)
        for text, where, advice in error.mistakes
    ]
    if all(each.span.file != file for each in problems):
        text = f"this file is not rendered: {error.message}"
        problems.append(Problem(documents[file].whole.whole(0), text, severity="Information"))
    return problems


def placed(template: Template, row: int, cause: Cause) -> Problem:
    """At the word that it is about, or else at the line's code, or at the whole line."""
    row = template.whole(row).row - template.first
    line, comment = template.line(row).rstrip(), template.comments.get(row)
    advice = cause.advice if isinstance(cause.advice, Advice) else Advice("")
    word = _word(template, row, advice, is_of_code=cause.finding != "schema")
    fixes = [Edit(word, advice.meant)] if word and advice.meant else []
    code = [token for token in template.tokens if token.row == row]
    if comment and comment.name and comment.name not in ANNOTATIONS:
        after, span = comment.start + 2, template.span(row, comment.start, len(line))
        # ytt's annotations have a slash, and code seldom begins with one.
        fixes.insert("/" in comment.name, Edit(template.span(row, after, after), " "))
    elif word:
        span = word
    elif not code or cause.finding:
        span = template.whole(row)
    elif (column := _syntax_column(line[code[0].start : code[-1].end], cause.text)) is not None:
        at = next((each for each in code if each.end > code[0].start + column), code[-1])
        span = template.span(row, at.start, at.end)
    else:
        span = template.span(row, code[0].start, code[-1].end)
    return Problem(span, cause.text, cause.finding, fixes=(*fixes,))


def _word(template: Template, row: int, advice: Advice, is_of_code: bool) -> Span | None:
    """On its line. For a whole document, a word that can be mended may stand further down."""
    if not advice.word:
        return None
    is_at_top = template.line(row).startswith(("---", "apiVersion")) or not row
    rows = dict.fromkeys([row, *(template.part(row) if is_at_top and advice.meant else ())])
    pattern = re.compile(rf"(?<!\w){re.escape(advice.word)}(?!\w)")
    found = [(at, *it.span()) for at in rows for it in pattern.finditer(template.line(at))]
    starts = {token.row: token.start for token in reversed(template.tokens)}
    # A key is often spelt like the value that it takes, as in `size: #@ values.size`.
    in_code = [it for it in found if is_of_code and it[1] >= starts.get(it[0], it[2])]
    return template.span(*(in_code or found)[0]) if found else None


def _syntax_column(code: str, message: str) -> int | None:
    """The parser saw the code among our own, so it is asked again about the code alone."""
    source = encode(code)
    for before, after in ("", "\n"), ("((", "))"):
        try:
            parse([(before + source + after, 1)], "")
        except CompileError as error:
            if error.column and decode(error.message, "replace") in message:
                return len(decode(source[: max(error.column - 1 - len(before), 0)], "replace"))
        except LimitError:
            break
    return None
