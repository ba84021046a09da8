"""Reads YAML and JSON files as Kubernetes' tools do, and remembers each field's line."""

from __future__ import annotations

import copy
import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import pydantic
import yaml

from function.decoding import Decoded, decode
from function.errors import Mistake, Position, UserError
from function.kube.fieldpath import format_path
from function.kube.objects import field as field
from function.manifests import shapes
from function.manifests.nodes import PLAIN, compose
from function.manifests.writer import scalar_text
from function.validation import mistakes
from function.ytt.yaml.scalars import TAG_PREFIX, resolve, resolve_tagged

SUFFIXES = ".yaml", ".yml", ".json"
MAX_DEPTH = 200
MAX_ALIASED_NODES = 100_000
_PASTED_ENTRY = re.compile(r"[\w./-]+:\xa0")
Model = TypeVar("Model", bound=pydantic.BaseModel)


class Manifest(dict[str, Any]):
    """A map from a file. `nodes` holds the key's and the value's place for each field."""

    file: str
    line: int
    nodes: dict[str, tuple[yaml.Node, yaml.Node]]

    def where(self, *path: str | int) -> Position:
        """That of a field, or of the nearest parent that it has."""
        line = self.line
        value: Any = self
        node = None
        for step in path:
            if isinstance(value, Manifest) and step in value.nodes:
                key, node = value.nodes[str(step)]
                line = key.start_mark.line + 1
            elif not (isinstance(value, list) and isinstance(step, int)):
                break
            elif isinstance(node, yaml.SequenceNode) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line + 1
            value = value[step]
            if isinstance(step, int) and isinstance(value, Manifest):
                line = value.line
        return Position(self.file, line)


def located_copy(value: Any) -> Any:
    """A deep copy whose maps still know their lines."""
    if isinstance(value, list):
        return list(map(located_copy, value))
    if isinstance(value, dict):
        value = copy.copy(value)
        value.update({key: located_copy(item) for key, item in value.items()})
    return value


class _Builder:
    """Turns nodes into JSON's types. Aliases are copied, so no two fields share a value."""

    def __init__(self, file: str, size: int) -> None:
        self.file = file
        self.nodes_left = size + MAX_ALIASED_NODES

    def error(self, node: yaml.Node, message: str) -> UserError:
        return UserError(message, Position(self.file, node.start_mark.line + 1))

    def value(self, node: yaml.Node, depth: int = 0) -> Any:
        self.nodes_left -= 1
        if self.nodes_left < 0:
            raise self.error(node, f"aliases expand to more than {MAX_ALIASED_NODES:,} values")
        if depth > MAX_DEPTH:
            raise self.error(node, f"values nest more than {MAX_DEPTH} deep")
        if isinstance(node, yaml.MappingNode):
            return self.map(node, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if not node.tag:
            return node.value
        value = resolve(node.value) if node.tag == PLAIN else self.tagged(node)
        if isinstance(value, float) and not math.isfinite(value):
            raise self.error(node, f"JSON has no number {node.value}; put it in quotes")
        return value

    def tagged(self, node: yaml.Node) -> Any:
        try:
            value = resolve_tagged(node.value, node.tag)
        except ValueError as error:
            raise self.error(node, f"{error}; mend the value, or remove its tag") from None
        is_binary = node.tag == TAG_PREFIX + "binary"
        return value.encode("latin-1").decode(errors="replace") if is_binary else value

    def map(self, node: yaml.MappingNode, depth: int) -> Manifest:
        result = Manifest()
        result.file, result.line, result.nodes = self.file, node.start_mark.line + 1, {}
        written: set[str] = set()
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self.error(key_node, "a key must be a string; put {{ ... }} in quotes")
            is_below = (
                value_node.tag == PLAIN and value_node.start_mark.line > key_node.end_mark.line
            )
            if is_below and _PASTED_ENTRY.match(value_node.value):  # It would be read as a string.
                raise self.error(value_node, "a no-break space follows the colon; type a space")
            value = self.value(value_node, depth)
            if key_node.tag in (PLAIN, "!", TAG_PREFIX + "merge") and key_node.value == "<<":
                for merged in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(merged, Manifest):
                        raise self.error(key_node, "<< takes a map or a list of maps")
                    result.update(merged)
                    result.nodes.update(merged.nodes)
                continue
            if (given := self.value(key_node, depth)) is None:
                raise self.error(key_node, "a key cannot be null; put it in quotes")
            key = scalar_text(given)
            if key in written:
                raise self.error(key_node, f"the key {key!r} is repeated; is a --- missing?")
            written.add(key)
            result[key] = value
            result.nodes[key] = (key_node, value_node)
        return result


def decoded(content: bytes, file: str) -> Decoded:
    try:
        return decode(content)
    except yaml.reader.ReaderError as error:
        raise _not_text(error, content, file) from None


def parse(content: bytes | str, file: str) -> list[Any]:
    """The documents that are not empty."""
    text = content if isinstance(content, str) else decoded(content, file).text
    builder = _Builder(file, len(text))
    try:
        documents = [builder.value(node) for node in compose(text)]
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(error, text, file) from None
    except yaml.reader.ReaderError as error:
        raise _not_text(error, text.encode(), file) from None
    return [document for document in documents if document is not None]


def _not_text(error: yaml.reader.ReaderError, content: bytes, file: str) -> UserError:
    line = content.count(b"\n", 0, error.position) + 1
    return UserError(f"{error.reason}; save the file as UTF-8 text", Position(file, line))


def _not_yaml(error: yaml.MarkedYAMLError, text: str, file: str) -> UserError:
    assert error.problem_mark
    lines = text.splitlines() or [""]
    line = min(error.problem_mark.line, len(lines) - 1)
    column = error.problem_mark.column
    message = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    start = max(0, column - 80)
    margin = " " * len(str(line + 1))
    message += f"\n  {line + 1} | {lines[line][start : start + 160]}"
    message += f"\n  {margin} | {' ' * (column - start)}^"
    if lines[line][column : column + 1] == "\t":
        message += "\nhint: YAML is indented with spaces, not tabs"
    elif lines[line].startswith("```"):
        message += "\nhint: remove the lines of ``` that were copied along"
    elif any(each.lstrip().startswith("//") for each in lines[: line + 1]):
        message += "\nhint: a comment begins with #, and JSON has none"
    elif pasted := [n for n, each in enumerate(lines[: line + 1], 1) if ":\xa0" in each]:
        message += f"\nhint: line {pasted[-1]} has a no-break space after a colon"
    return UserError(message, Position(file, line + 1))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        _unreadable(error, path)


def _unreadable(error: OSError, path: Path | None = None) -> NoReturn:
    raise UserError(f"cannot read {path or error.filename}: {error.strerror}") from None


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), str(path)).text


def parse_value(content: bytes | str, file: str) -> Any:
    """The one value of any type that a text holds."""
    documents = parse(content, file)
    if len(documents) > 1:
        raise UserError(f"expected one YAML document, found {len(documents)}", Position(file))
    return documents[0] if documents else None


def read_objects(path: Path) -> list[Manifest]:
    """The Kubernetes objects in a file, or in the YAML and JSON files directly in a folder."""
    read = ((parse(read_bytes(file), str(file)), str(file)) for file in files_in(path))
    return [found for documents, file in read for found in objects(documents, file)]


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's YAML and JSON files."""
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.iterdir()
        if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
    )
    if not files:
        raise UserError(f"{path} holds no .yaml, .yml or .json file")
    return [file for file in files if file.is_file()]


def files_below(path: Path, suffixes: tuple[str, ...], links: bool = False) -> Iterator[str]:
    """The file itself, or those at any depth that no dot hides. `links` follows linked folders."""
    if not path.is_dir():
        yield str(path)
        return
    seen = set(path.resolve().parents)
    for folder, folders, names in os.walk(path, onerror=_unreadable, followlinks=links):
        if (here := Path(folder).resolve()) in seen:  # Links can lead upward, or in a circle.
            folders.clear()
            continue
        seen.add(here)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(suffixes) and not name.startswith("."):
                yield os.path.join(folder, name)


def objects(documents: Iterable[Any], file: str | Position) -> list[Manifest]:
    """Check that each document is an object. A List, as `kubectl get` prints, gives its items."""
    found: list[Manifest] = []
    for document in documents:
        if not isinstance(document, Manifest):
            raise UserError(
                "expected a Kubernetes object, a map with apiVersion and kind,"
                f" but found {'a list' if isinstance(document, list) else 'a single value'}",
                file if isinstance(file, Position) else Position(file),
            )
        kind = check(shapes.Object, document).kind
        if shapes.is_definition(document):
            check(shapes.XRDOrCRD, document)
        if kind == "List" or (kind.endswith("List") and "items" in document):
            items = document.get("items") or []
            for item in items if kind != "List" and isinstance(items, list) else ():
                # The API server leaves these out of a ConfigMapList's items.
                if isinstance(item, Manifest):
                    item.setdefault("apiVersion", document["apiVersion"])
                    item.setdefault("kind", kind.removesuffix("List"))
            found += objects(items if isinstance(items, list) else [items], file)
        else:
            found.append(document)
    return found


def check(model: type[Model], manifest: Manifest) -> Model:
    """Validate a manifest, and report every mistake with its line."""
    try:
        return model.model_validate(manifest)
    except pydantic.ValidationError as error:
        found = (
            Mistake(
                text + "; put the value in quotes" * needs_quotes, manifest.where(*location), text
            )
            for location, text, needs_quotes in mistakes(model, error, format_path)
        )
        raise UserError.of(*found) from None
