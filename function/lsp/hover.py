"""What is said of the place under the cursor, and the preview of a whole file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from function.kube.objects import field
from function.lsp import reference, symbols
from function.lsp.symbols import Entry
from function.lsp.text import Span, keys_of
from function.lsp.view import View, below, is_path_argument, type_of
from function.wording import first
from function.ytt.convert import from_plain
from function.ytt.probes import MORE, WHOLE, Seen
from function.ytt.yaml.writer import write_yaml

_LINES, _WIDTH = 30, 300


def hover(view: View, row: int, column: int) -> tuple[Span, str] | None:
    template = view.template
    comment, index = template.comments.get(row), template.token_at(row, column)
    span = template.whole(row)
    if index is not None:
        span, parts = template.span_of(template.token(index)), list(_of_code(view, index))
    elif comment and column >= comment.start:
        span = template.span(row, comment.start, comment.start + 2 + len(comment.name))
        entry = reference.ANNOTATIONS.get(comment.name)
        parts = list(_of_entry(entry) if entry else _values(view, row + 1, WHOLE))
    else:
        parts = list(_of_field(view, row))
    return (span, "\n\n".join(parts)) if parts else None


def preview(view: View) -> str:
    """As YAML: the file's own documents, or for a file with none, such as an overlay, all."""
    report, file = view.report, view.template.home[0]
    head = f"# What {file} renders" + f" for {report.sample}" * bool(report.sample)
    errors = [each for each in report.problems if each.severity == "Error"]
    rendered = [
        (unit.homes.get(path), data)
        for unit in report.units.values()
        for path, data in unit.rendered or ()
    ]
    if any(unit.rendered is None for unit in report.units.values()) or not report.units:
        said = [
            f"{it.span.file}:{it.span.row + 1}: {it.message}" for it in errors or report.problems
        ]
        lines = view.hidden("\n".join(said) or "It needs a sample XR.").split("\n")
        return "\n# ".join([f"{head}: nothing.", *lines]) + "\n"
    own = [data for home, data in rendered if home and home[0] == file]
    shown = own or [data for _, data in rendered]
    return f"{head}\n" + "".join(f"---\n{_yaml(view.hidden(each))}" for each in shown)


def _of_code(view: View, index: int) -> Iterator[str]:
    template, token = view.template, view.template.token(index)
    partners = template.brackets[0]
    call = symbols.call_around(template, index)
    last = max(index, partners.get(index, index))
    if token.is_name and template.token(index + 1).text == "(":
        last = partners.get(index + 1, index)
    elif token.string is not None and template.is_key(index):
        last = partners.get(index - 1, index)
    elif token.string is not None and call:
        last = partners.get(call.opener, index)
        if is_path_argument(call, index):
            keys = re.findall(r"[^.\[\]]+", token.string)
            yield from _of_schema(token.string, below(view.resource_schema(call), keys))
        elif symbols.name_role(template, index, call) and token.string in view.resources:
            _, _, api_version, kind = view.resources[token.string][1]
            yield f"The resource `{token.string}`: {kind} ({api_version})"
    chain = template.chain(last)
    if token.is_name and (entry := view.entry(template.chain(index))):
        yield from _of_entry(entry)
    if schema := view.value_schema(chain):
        yield from _of_schema("".join(each.text for each in chain), schema)
    probe = view.probe(chain)
    is_whole = not chain or template.token(index + 1).text == "=" or chain[-1].string is not None
    if token.is_name and is_whole and template.brackets[1][index] >= 0:
        return  # A keyword argument has no probe.
    if is_whole or probe:
        yield from _values(view, *((token.row + 1, WHOLE) if is_whole or not probe else probe))


def _of_field(view: View, row: int) -> Iterator[str]:
    items = view.template.fields(row)
    if not items[1:]:
        return
    keys = keys_of(items)
    is_value = symbols.values_kind(items[0])
    schema = below(view.unit.schema, keys) if is_value else view.field_schema(items)
    if keys == ["kind"]:
        schema = view.field_schema(items[:1])
    yield from _of_schema(keys[-1], schema)
    if row in view.template.comments:
        yield from _values(view, row + 1, WHOLE)


def _of_entry(entry: Entry) -> Iterator[str]:
    yield _fenced("python", entry.signature)
    yield from filter(None, [entry.doc])


def _of_schema(name: str, schema: Any) -> Iterator[str]:
    if schema:
        yield f"`{name}`: {type_of(schema) or 'any type'}"
        if description := field(schema, "description"):
            yield str(description)
        if isinstance(values := field(schema, "enum"), list):
            yield "One of " + ", ".join(f"`{json.dumps(each)}`" for each in values)


def _values(view: View, line: int, spelt: str) -> Iterator[str]:
    """Only if this very text was rendered, since an edit moves lines and changes values."""
    unit, sample = view.unit, view.report.sample
    if unit.texts.get(view.template.home) != view.template.text:
        return
    now, later = (_distinct(view.seen(among, line, spelt)) for among in (unit.seen, unit.later))
    source = f"for {sample}" if sample else "with the default values"
    if now:
        yield _shown(view, source, now)
    if later and later != now:
        yield _shown(view, f"{source}, once its resources report (with made-up statuses)", later)


def _distinct(seen: Sequence[Seen]) -> list[Seen]:
    shown = [each for each in seen if each.data != MORE]
    return [each for number, each in enumerate(shown) if each not in shown[:number]]


def _shown(view: View, source: str, seen: Sequence[Seen]) -> str:
    types = " or ".join(dict.fromkeys(each.type for each in seen))
    head = "Its first values" if seen[1:] else "Its value"
    texts = [_text(view.hidden(each.data)) for each in seen]
    between = "\n---\n" if any(isinstance(each.data, dict | list) for each in seen) else "\n"
    return f"{head} ({types}) {source}:\n{_fenced('yaml', between.join(texts))}"


def _text(data: Any) -> str:
    if isinstance(data, dict | list) or (isinstance(data, str) and "\n" in data):
        text = _yaml(data)
    else:
        text = json.dumps(data, ensure_ascii=False) if isinstance(data, str) else repr(data)
    lines = [line[:_WIDTH] + MORE * bool(line[_WIDTH:]) for line in text.rstrip().split("\n")]
    return "\n".join(first(lines, _LINES))


def _yaml(data: Any) -> str:
    return write_yaml(from_plain(data)).decode(errors="replace")


def _fenced(language: str, text: str) -> str:
    """A value must not close the fence, and go on as Markdown."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
