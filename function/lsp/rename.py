"""Renames a composed resource, and adds `previously`, without which its object would be deleted.

It changes only names that are written out whole. If one may be computed, it changes nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from function.compose.observed.marks import NAME
from function.compose.outcome import Read
from function.errors import UserError
from function.lsp import symbols
from function.lsp.reports import Unit
from function.lsp.symbols import PREVIOUSLY, Mention
from function.lsp.text import Edit, Template, child
from function.lsp.view import View
from function.ytt.yaml.scalars import resolve

_WORD = re.compile(r"\w[\w./-]*")
_OF_RESOURCES = ("observed", "desired", "ready", "connection")
_PREVIOUSLY_PLACE = 5
"""Among the parameters of `xp.annotations`."""


def rename(views: Sequence[View], old: str, new: str) -> list[Edit]:
    """`views` has one for each Composition that renders the file. Raises UserError."""
    if not _WORD.fullmatch(new) or not isinstance(resolve(new), str):
        raise UserError(f'"{new}" cannot be the name: use a word of letters, digits, - and .')
    if new == old:
        return []
    return sorted({edit for view in views for edit in _edits(view, old, new)})


def _edits(view: View, old: str, new: str) -> Iterator[Edit]:
    units = list(view.report.units.values())
    if new in view.resources:
        raise UserError(f'another resource is named "{new}"')
    has_error = any(each.severity == "Error" for each in view.report.problems)
    if has_error or (view.report.sample and any(unit.rendered is None for unit in units)):
        raise UserError("the templates do not render, so a use could be missed; mend them first")
    found = [
        (template, each)
        for template in view.templates(*units)
        for each in symbols.mentions(template)
        if each.name == old
    ]
    if not any(each.defines for _, each in found):
        raise UserError(
            f'no xp.annotations("{old}") and no annotation spells this name out, so rename it by'
            f' hand, and give it previously=["{old}"]'
        )
    for template, each in found:
        yield Edit(each.span, new)
        if each.defines:
            yield _in_call(template, each, new) if each.call else _in_yaml(template, each, new)
    for unit in units:
        for read in unit.reads:
            if read.section in _OF_RESOURCES and read.name == old and read.explicit:
                yield from _passed_on(view, unit, read, new)


def _passed_on(view: View, unit: Unit, read: Read, new: str) -> Iterator[Edit]:
    """A name that reaches `xp` through a function of the template's own, as in `id_of("vpc")`."""
    for depth, (path, line) in enumerate([(read.file, read.line), *read.callers]):
        if not (template := view.documents.template(unit.homes.get(path))):
            break
        for each in symbols.mentions(template):
            opener = template.token(each.call.opener).row + 1 if each.call else 0
            if each.name == read.name and not each.defines and opener == line:
                return
        given = [
            template.span_of(token)
            for index, token in enumerate(template.tokens)
            if (token.row + 1, token.string) == (line, read.name)
            and template.token(index - 1).text in "(,="
            and template.token(index + 1).text in ",)"
        ]
        if depth and len(given) == 1:
            yield Edit(given[0], new)
            return
    raise UserError(
        f'{read.file}:{read.line} reads "{read.name}" by a name that it computes, so rename it by'
        f' hand, and give it previously=["{read.name}"]'
    )


def _in_call(template: Template, mention: Mention, new: str) -> Edit:
    assert mention.call
    arguments = [each for each in mention.call.arguments if each.indexes]
    quoted = f'"{mention.name}"'
    given = [
        each
        for number, each in enumerate(arguments)
        if each.keyword == "previously" or (not each.keyword and number == _PREVIOUSLY_PLACE)
    ]
    if any(template.token(each.indexes.start).text in ("*", "**") for each in arguments):
        raise _by_hand(mention)
    if not given:
        last = template.token(arguments[-1].indexes[-1])
        return Edit(template.span(last.row, last.end, last.end), f", previously=[{quoted}]")
    for token in map(template.token, given[0].indexes):
        if token.string == new:  # It gets an earlier name back.
            return Edit(template.span_of(token), mention.name)
    first, last = (template.token(given[0].indexes[at]) for at in (0, -1))
    if first is last and first.string is not None:
        return Edit(template.span(first.row, first.start, first.end), f"[{first.text}, {quoted}]")
    if first.text == "[" and template.brackets[0].get(given[0].indexes[0]) == given[0].indexes[-1]:
        inside = [template.token(at).text for at in given[0].indexes[1:-1]]
        if "for" not in inside:
            comma = ", " * (inside[-1:] not in ([], [","]))
            return Edit(template.span(last.row, last.start, last.start), comma + quoted)
    raise _by_hand(mention)


def _in_yaml(template: Template, mention: Mention, new: str) -> Edit:
    row = mention.span.row - template.first
    line, items = template.line(row), template.fields(row)
    if len(items) < 2 or not line.lstrip(" \"'").startswith(NAME):
        raise _by_hand(mention)
    if (earlier := child(items[-2], PREVIOUSLY)) is None:
        indent = " " * (template.indent + len(line) - len(line.lstrip()))
        name = mention.name if isinstance(resolve(mention.name), str) else f'"{mention.name}"'
        return Edit(template.span(row, len(line), len(line)), f"\n{indent}{PREVIOUSLY}: {name}")
    row, value = earlier.line - 1, earlier.value
    column = template.line(row).find(PREVIOUSLY) + len(PREVIOUSLY)
    if not isinstance(value, str) or (start := template.line(row).find(value, column)) < 0:
        raise _by_hand(mention)
    names = [name for name in map(str.strip, value.split(",")) if name != new]
    return Edit(template.span(row, start, start + len(value)), ",".join([*names, mention.name]))


def _by_hand(mention: Mention) -> UserError:
    where = f"{mention.span.file}:{mention.span.row + 1}"
    return UserError(f'{where}: "{mention.name}" cannot be added to previously here; do it by hand')
