"""Rewrites a case's expectation, and keeps what its author wrote around it.

A document that still holds is left byte for byte. One that changed is edited field by field, so its
comments, key order and quotes stay. A comment whose field is gone moves to the top of the document.
"""

from __future__ import annotations

import functools
import operator
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from function.manifests import writer
from function.manifests.editing import (
    DOCUMENT_START,
    edit_document,
    fresh,
    holds,
    lost_comments,
    same,
    with_comments,
)
from function.manifests.reader import objects, parse
from function.testing.diff import by_title
from function.testing.errors import CaseError


def expect_error(path: Path, message: str, place: Sequence[str | int] = ()) -> None:
    """Replace the value of `error`, and nothing else. `place` leads to the map that has it."""
    _rewrite(path, lambda text: _with_error(text, path, message, place))


def _with_error(text: str, path: Path, message: str, place: Sequence[str | int]) -> str:
    header = next(d for d in parse(text.encode(), str(path)))
    holder = functools.reduce(operator.getitem, place, header)
    key, value = holder.nodes["error"]
    holder["error"] = message
    end = value.end_mark.index
    old = text[key.start_mark.index : end]
    end -= len(old) - len(old.rstrip())
    # A quoted scalar is right in any surroundings, a literal block only where nothing follows it.
    entry = writer.dump({"error": message}, fold=False).rstrip("\n")
    indent = "\n" + " " * key.start_mark.column
    for new in (entry.replace("\n", indent), f"error: {_quoted(message)}"):
        edited = text[: key.start_mark.index] + new + text[end:]
        if holds(edited, header):
            start = text.rfind("\n", 0, key.start_mark.index) + 1
            lost = "".join(f"{comment}\n" for comment in lost_comments(text, edited))
            return edited[:start] + lost + edited[start:]
    raise CaseError(f"{holder.where('error')}: cannot rewrite this error; edit it yourself")


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', width=float("inf"), allow_unicode=True).strip()


def expect_output(path: Path, documents: Sequence[Mapping[str, Any]]) -> None:
    """Make the documents after the first equal to these."""
    _rewrite(path, lambda text: _with_output(text, path, documents))


def _with_output(text: str, path: Path, documents: Sequence[Mapping[str, Any]]) -> str:
    chunks = DOCUMENT_START.split(text if text.endswith("\n") else text + "\n")
    held = {i: found[0] for i, c in enumerate(chunks) if (found := parse(c.encode(), str(path)))}
    last, *indexes = held
    old = by_title(objects([held[index] for index in indexes], str(path)))
    if len(old) != len(indexes):
        raise CaseError(f"{path}: --update cannot edit a List; give each item a document")
    places = dict(zip(old, indexes, strict=True))
    new = by_title(documents)
    for title in old.keys() - new.keys():
        chunks[places[title]] = with_comments("", chunks[places[title]])
    for title, document in new.items():
        if title not in old:
            chunks[last] += f"---\n{fresh(document)}"
            continue
        last = places[title]
        if not same(old[title], document):
            chunks[last] = edit_document(chunks[last], old[title], document)
    text = "".join(chunks)
    if not same(by_title(parse(text.encode(), str(path))[1:]), new):
        raise CaseError(f"{path}: cannot edit the expected output; delete it and update again")
    return text


def _rewrite(path: Path, edit: Callable[[str], str]) -> None:
    """Replace the file in one step, with the line ends and the byte order mark that it had."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.new")
    try:
        with target.open(encoding="utf-8") as file:
            text = file.read()
        body = text.removeprefix("\ufeff")
        newline = "\r\n" if "\r\n" in (file.newlines or "") else "\n"
        draft.write_text(text.removesuffix(body) + edit(body), "utf-8", newline=newline)
        shutil.copymode(target, draft)
        draft.replace(target)
    except UnicodeDecodeError:
        raise CaseError(f"{path}: --update needs the file saved as UTF-8") from None
    except OSError as error:
        raise CaseError(f"cannot write {path}: {error.strerror}") from None
