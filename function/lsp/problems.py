"""Gives the commands' errors and findings a range in a file, and a fix where they suggest one."""

from __future__ import annotations

import os
import re

from function.compose import Cause
from function.compose.composer import locate
from function.errors import Position, UserError
from function.lsp.reports import Problem
from function.lsp.text import Documents, Edit, Span, Template
from function.starlark.errors import CompileError, LimitError
from function.starlark.parser import parse
from function.starlark.utf8 import decode, encode
from function.wording import Advice
from function.ytt import ANNOTATIONS


def guess(problem: Problem, lacking: str) -> Problem:
    """For an error that may come only of what the editor cannot know."""
    message = f"with no {lacking} given: {problem.message}"
    return problem._replace(message=message, severity="Warning")


def at_place(where: Position, cause: Cause, documents: Documents) -> Problem:
    return placed(documents[os.path.realpath(where.file)].whole, where.line - 1, cause)


def of_error(error: Exception, file: str, documents: Documents) -> list[Problem]:
    """It shows in `file` too, since that is left unchecked."""
    top = documents[file].whole.whole(0)
    if not isinstance(error, UserError):  # Its text may hold a secret.
        return [Problem(top, f"internal error, please report it: {locate(error)}")]
    problems = [
        at_place(where or Position(file), Cause(text, advice=advice), documents)
        for text, where, advice in error.mistakes
    ]
    if all(each.span.file != file for each in problems):
        text = f"this file is not rendered: {error.message}"
        problems.append(Problem(top, text, severity="Information"))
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
    return Problem(span, cause.text, cause.finding, fixes=(*fixes,), gist=cause.gist)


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
