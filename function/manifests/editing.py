"""Changes what a YAML file means, and keeps what its author wrote around it.

A document that changed is edited field by field, so its comments, key order and quotes stay. A
comment whose field is gone moves to the top of the document.
"""

from __future__ import annotations

import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import ruamel.yaml
import yaml
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from function.manifests import writer
from function.manifests.errors import ManifestError
from function.manifests.reader import parse, parse_value

DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
_COMMENT = re.compile(r"#.*")


def same(left: Any, right: Any) -> bool:
    """Equality as in JSON, where 1 is 1.0 and is not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def edit_stream(content: bytes, old: Sequence[Any], new: Sequence[Any]) -> str:
    """The text of a file whose documents are `old`, edited to hold `new`."""
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    with suppress(ValueError):
        if not same([json.loads(text)], list(new)):
            return "".join(json.dumps(each, indent=2, ensure_ascii=False) + "\n" for each in new)
    chunks = DOCUMENT_START.split(text if text.endswith("\n") else text + "\n")
    held = [index for index, chunk in enumerate(chunks) if any(map(_is_content, chunk.split("\n")))]
    for index, before, after in zip(held, old, new, strict=False):
        if not same(before, after):
            marker = "" if index else "---\n"
            edited = edit_document(marker + chunks[index], before, after, sort=False)
            chunks[index] = edited.removeprefix(marker)
    text = "".join(chunks)
    try:
        if same(parse(text.encode(), ""), list(new)):
            return text
    except ManifestError:  # It was UTF-16, or JSON objects one after another.
        pass
    return "---\n".join(fresh(document, sort=False) for document in new)


def _is_content(line: str) -> bool:
    return not re.fullmatch(r"(---|\.\.\.|%.*)?\s*(#.*)?", line)


def fresh(document: Mapping[str, Any], sort: bool = True) -> str:
    return writer.dump(document, sort=sort, fold=False)


def edit_document(
    chunk: str, old: Mapping[str, Any], new: Mapping[str, Any], sort: bool = True
) -> str:
    """`chunk` begins with its `---` line. `sort` says whether new keys are sorted."""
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
            editor.dump(_merge(editor.load(body), old, editor.load(fresh(new, sort)), new), output)
    except (YAMLError, KeyError, TypeError, ValueError):
        # ruamel.yaml and Kubernetes disagree on a few spellings, such as a key that is a number.
        output.truncate(0)
    edited = f"{marker}\n{output.getvalue()}"
    return with_comments(edited if holds(edited, new) else f"---\n{fresh(new, sort)}", chunk)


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


def holds(text: str, wanted: Mapping[str, Any]) -> bool:
    try:
        return same(parse_value(text.encode(), ""), wanted)
    except ManifestError:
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


def lost_comments(before: str, after: str) -> list[str]:
    kept = Counter(_comments(after))
    lost = []
    for comment in _comments(before):
        kept[comment] -= 1
        if kept[comment] < 0:
            lost.append(comment)
    return lost


def with_comments(edited: str, original: str) -> str:
    lost = "".join(f"{comment}\n" for comment in lost_comments(original, edited))
    if not lost:
        return edited
    marker, _, body = (edited or "---").partition("\n")
    return f"{marker}\n{lost}{body}"
