"""Rewrites a case's expectation, and keeps what its author wrote around it."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from function.errors import UserError
from function.kube.objects import same
from function.manifests import splitting, writer
from function.manifests.editing import comments, edit
from function.manifests.reader import decoded, objects, parse, parse_value, read_bytes
from function.testing.diff import by_title


def expect_error(path: Path, message: str, place: Sequence[str | int] = ()) -> None:
    """Replace the value of `error`, and nothing else. `place` leads to the map that has it."""
    source = decoded(read_bytes(path), str(path))
    documents = parse(source.text, str(path))
    functools.reduce(operator.getitem, place, documents[0])["error"] = message
    writer.save(path.resolve(), [source.saved(edit(source.text, str(path), documents))])


def expect_output(path: Path, documents: Sequence[Mapping[str, Any]]) -> None:
    """Make the documents after the first equal to these."""
    source = decoded(read_bytes(path), str(path))
    text, file = source.text, str(path)
    # An edit that changes no value ends the last line, so that a document can follow.
    chunks = list(splitting.documents(edit(text, file, parse(text, file))))
    held = {i: found[0] for i, chunk in enumerate(chunks) if (found := parse(chunk, file))}
    last, *indexes = held
    old = by_title(objects([held[index] for index in indexes], file))
    if len(old) != len(indexes):
        raise UserError(f"{file}: --update cannot edit a List; give each item a document")
    places = dict(zip(old, indexes, strict=True))
    new = by_title(documents)
    for place in (places[title] for title in old.keys() - new.keys()):
        kept = comments(chunks[place])
        chunks[place] = "".join(f"{line}\n" for line in ["---", *kept] if kept)
    for title, document in new.items():
        fresh = writer.dump(document, fold=False)
        if title in old:
            last = places[title]
            chunks[last] = edit(chunks[last], file, [parse_value(fresh, file)])
        else:
            chunks[last] += f"---\n{fresh}"
    text = "".join(chunks)
    if not same(by_title(parse(text, file)[1:]), new):
        raise UserError(f"{file}: cannot edit the expected output; delete it and update again")
    writer.save(path.resolve(), [source.saved(text)])
