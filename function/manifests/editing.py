"""Rewrites a case's expectation, and keeps what its author wrote around it.

A document that still holds is left byte for byte. One that changed is edited field by field, so its
comments, key order and quotes stay. A comment whose field is gone moves to the top of the document.
"""

from __future__ import annotations

import codecs
import io
import re
import shutil
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ruamel.yaml
import yaml
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from function.cli.console import CommandError
from function.manifests import writer as stream
from function.manifests.reader import objects, parse, parse_value, read_bytes
from function.testing.diff import by_title, same

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
_COMMENT = re.compile(r"#.*")


def expect_error(path: Path, message: str) -> None:
    """Replace the value of the case's `error`, and nothing else."""
    text = _read(path)
    header = next(d for d in parse(text.encode(), str(path)))
    key, value = header.nodes["error"]
    end = value.end_mark.index
    old = text[key.start_mark.index : end]
    end -= len(old) - len(old.rstrip())
    # A quoted scalar is right in any surroundings, a literal block only where nothing follows it.
    entry = stream.dump({"error": message}, fold=False).rstrip("\n")
    indent = "\n" + " " * key.start_mark.column
    for new in (entry.replace("\n", indent), f"error: {_quoted(message)}"):
        edited = text[: key.start_mark.index] + new + text[end:]
        if _holds(edited, header | {"error": message}):
            start = text.rfind("\n", 0, key.start_mark.index) + 1
            lost = "".join(f"{comment}\n" for comment in _lost_comments(text, edited))
            return _write(path, edited[:start] + lost + edited[start:])
    raise CommandError(f"{header.where('error')}: cannot rewrite this error; edit it yourself")


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', width=float("inf"), allow_unicode=True).strip()


def expect_output(path: Path, documents: Sequence[Mapping[str, Any]]) -> None:
    """Make the documents after the first equal to these."""
    text = _read(path)
    chunks = _DOCUMENT_START.split(text if text.endswith("\n") else text + "\n")
    held = {i: found[0] for i, c in enumerate(chunks) if (found := parse(c.encode(), str(path)))}
    last, *indexes = held
    old = by_title(objects([held[index] for index in indexes], str(path)))
    if len(old) != len(indexes):
        raise CommandError(f"{path}: --update cannot edit a List; give each item a document")
    places = dict(zip(old, indexes, strict=True))
    new = by_title(documents)
    for title in old.keys() - new.keys():
        chunks[places[title]] = _with_comments("", chunks[places[title]])
    for title, document in new.items():
        if title not in old:
            chunks[last] += f"---\n{_fresh(document)}"
            continue
        last = places[title]
        if not same(old[title], document):
            chunks[last] = _edited(chunks[last], old[title], document)
    text = "".join(chunks)
    if not same(by_title(parse(text.encode(), str(path))[1:]), new):
        raise CommandError(f"{path}: cannot edit the expected output; delete it and update again")
    _write(path, text)


def _fresh(document: Mapping[str, Any]) -> str:
    return stream.dump(document, fold=False)


def _edited(chunk: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    marker, _, body = chunk.partition("\n")
    editor = ruamel.yaml.YAML()
    editor.preserve_quotes = True
    editor.width = 2**30
    editor.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    output = io.StringIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            _, sequence, offset = load_yaml_guess_indent(body)
            editor.indent(sequence=sequence, offset=offset)
            editor.dump(_merge(editor.load(body), old, editor.load(_fresh(new)), new), output)
    except (YAMLError, KeyError, TypeError, ValueError):
        # ruamel.yaml and Kubernetes disagree on a few spellings, such as a key that is a number.
        output.truncate(0)
    edited = f"{marker}\n{output.getvalue()}"
    return _with_comments(edited if _holds(edited, new) else f"---\n{_fresh(new)}", chunk)


def _merge(written: Any, old: Any, styled: Any, new: Any) -> Any:
    """Change `written`, which means `old`, to mean `new`. New values are taken from `styled`."""
    if same(old, new):
        return written
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        for key in old.keys() - new.keys():
            del written[key]
        position = 0
        for key in styled:
            if key in old:
                if not same(old[key], new[key]):
                    written[key] = _merge(written[key], old[key], styled[key], new[key])
                position = list(written).index(key) + 1
            else:
                written.insert(position, key, styled[key])
                position += 1
        return written
    if isinstance(old, list) and isinstance(new, list) and old and new:
        # Items that still hold at the end keep their comments when an earlier one comes or goes.
        shared, tail = min(len(old), len(new)), 0
        while tail < shared and same(old[-1 - tail], new[-1 - tail]):
            tail += 1
        for index in range(shared - tail):
            written[index] = _merge(written[index], old[index], styled[index], new[index])
        for _ in range(len(old) - shared):
            del written[shared - tail]
        for index in range(shared - tail, len(new) - tail):
            written.insert(index, styled[index])
        return written
    return styled


def _holds(text: str, wanted: Mapping[str, Any]) -> bool:
    try:
        return same(parse_value(text.encode(), ""), wanted)
    except CommandError:
        return False


def _comments(text: str) -> list[str]:
    """Comments lie between the tokens, and on the first line of a block scalar."""
    found: list[str] = []
    position = 0
    for token in yaml.scan(text, yaml.CBaseLoader):
        start, end = token.start_mark.index, token.end_mark.index
        found += _COMMENT.findall(text[position:start])
        if getattr(token, "style", None) in ("|", ">"):
            found += _COMMENT.findall(text[start:end].partition("\n")[0])
        position = max(position, end)
    return [comment.rstrip() for comment in found]


def _lost_comments(before: str, after: str) -> list[str]:
    kept = Counter(_comments(after))
    lost = []
    for comment in _comments(before):
        kept[comment] -= 1
        if kept[comment] < 0:
            lost.append(comment)
    return lost


def _with_comments(edited: str, original: str) -> str:
    lost = "".join(f"{comment}\n" for comment in _lost_comments(original, edited))
    if not lost:
        return edited
    marker, _, body = (edited or "---").partition("\n")
    return f"{marker}\n{lost}{body}"


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise CommandError(f"{path}: --update needs the file saved as UTF-8") from None


def _write(path: Path, text: str) -> None:
    """Replace the file in one step, with the line ends and the byte order mark that it had."""
    before = read_bytes(path)
    target = path.resolve()
    draft = target.with_name(f".{target.name}.new")
    encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        draft.write_text(text, encoding, newline="\r\n" if b"\r\n" in before else "\n")
        shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from None
