"""The second engine: the official ytt, as a subprocess that runs on a temporary folder."""

from __future__ import annotations

import json
import math
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from function.compose.engines.base import (
    EARLIER,
    Emptied,
    InvalidValues,
    Print,
    Program,
    Rendering,
    Schema,
    values_schema,
)
from function.compose.engines.embedded import EmbeddedProgram
from function.compose.errors import ComposeError
from function.compose.sources.assemble import EMPTIED, LAST_OVERLAY, XP_LIBRARY, Directory, is_yaml
from function.compose.xp.facts import SECTIONS, Facts
from function.kube.fieldpath import parse_path
from function.ytt.convert import to_plain
from function.ytt.errors import Failure
from function.ytt.inputs import Values
from function.ytt.nodes import Tree
from function.ytt.yaml.reader import load
from function.ytt.yaml.syntax import YamlError

_REQUEST_MODULE = (
    package_files("function.compose.xp").joinpath("crossplane-request.star").read_bytes()
)
_OBJECT_MODULE = b"""\
load("@ytt:data", "data")
load("@ytt:yaml", "yaml")
value = yaml.decode(data.read("%b.json"))
"""
# ytt cannot print the positions of a computed map, such as xp.annotations gives, until an overlay
# has run.
_IDLE_OVERLAY = {
    "~positions.yml": b"""\
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=lambda index, left, right: False, expects=0
---
unused: 0
"""
}
_ERROR = b"ytt: Error: "
_EARLIER_FILE = "earlier-step-resource-{:05}.yml"
_LAYER_FILE = "values-layer-{}.yml"
# What JSON leaves as it is, but YAML refuses or takes for a line break.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_TYPE_FAILURE = re.compile(
    r"^(?:(?P<title>Given data value is not declared in schema)\n)?(?P<file>\S+):\n"
    r" +\|\n *(?P<line>\d+) \|.*\n +\|\n\n +=(?P<facts>.*(?:\n +=.*)*)",
    re.MULTILINE,
)
_RULE_FAILURE = re.compile(
    r"^  (?P<path>\S.*)\n    from: (?P<file>.*?)(?::(?P<line>\d+))?(?P<rules>(?:\n    .*)+)",
    re.MULTILINE,
)
_POSITION = re.compile(r"^(?: *(\S.*?):(\d+|\?) \| | +\| )?\[doc\]$", re.MULTILINE)

_Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class _Document:
    tree: Tree
    locate: Callable[[], tuple[str, int]]

    @property
    def file(self) -> str:
        return self.locate()[0]

    @property
    def line(self) -> int:
        return self.locate()[1]


class _Job(NamedTuple):
    files: Mapping[str, bytes]
    layers: Sequence[Values] = ()
    earlier: Sequence[Any] = ()


class _Output(NamedTuple):
    stdout: bytes
    files: dict[str, bytes]


class BinaryProgram(Program):
    def __init__(self, directory: Directory, executable: str, timeout: float | None) -> None:
        super().__init__(directory.files)
        self._directory = directory
        self._executable = os.path.abspath(executable) if "/" in executable else executable
        self._timeout = timeout
        files = directory.files
        self._xp_folders = [os.path.dirname(path) for path in files if path.endswith(XP_LIBRARY)]
        self.tells_reads = not self._xp_folders
        self._may_overlay = any(b"overlay/match" in content for content in files.values())
        schemas = [content for content in files.values() if b"data/values-schema" in content]
        loads_files = any(re.search(rb"""load\(\s*["'](?!@ytt:)""", text) for text in schemas)
        self._schema_may_vary = bool(self._xp_folders) and loads_files
        self._schemas: list[Schema | None] = [] if schemas else [None]

    def schema(self, facts: Facts) -> Schema | None:
        if not self._schemas or self._schema_may_vary:
            flags = "--data-values-schema-inspect", "--output=openapi-v3"
            [openapi] = _read_trees(self._run(_Job(self._files(facts)), *flags).stdout)
            self._schemas = [values_schema(to_plain(openapi))]
        return self._schemas[0]

    def values(self, layers: Sequence[Values], facts: Facts) -> Any:
        output = self._run(_Job(self._files(facts), layers), "--data-values-inspect")
        return next(map(to_plain, _read_trees(output.stdout)), {})

    def render(
        self, layers: Sequence[Values], facts: Facts, earlier: Mapping[str, Any], print: Print
    ) -> Rendering:
        job = _Job(self._files(facts), layers, list(earlier.values()))
        output = self._render(job, print)
        if self._may_overlay:
            self._check_emptied(job, facts, earlier)
        unread = [path for path in self._directory.strays if self._is_needless(path, job, output)]
        positions = cache(partial(self._positions, job))
        names = {_EARLIER_FILE.format(index): name for index, name in enumerate(earlier)}

        def locate(index: int, file: str) -> tuple[str, int]:
            file, line = positions().get(index, (file, 0))
            return (EARLIER + names[file], 0) if file in names else (file, line)

        # Only --output-files tells which document took an earlier resource's place.
        documents: list[_Document] = []
        overlaid: dict[str, list[_Document]] = {name: [] for name in earlier}
        index = 0
        for file, content in (output.files if earlier else {"ytt's output": output.stdout}).items():
            for tree in _read_trees(content):
                group = overlaid[names[file]] if file in names else documents
                group.append(_Document(tree, partial(locate, index, file)))
                index += 1
        return Rendering(documents, overlaid, unread)

    def _render(self, job: _Job, print: Print | None = None) -> _Output:
        return self._run(job, *(["--output-files=out"] if job.earlier else []), print=print)

    @cached_property
    def _embedded(self) -> EmbeddedProgram:
        return EmbeddedProgram(self._directory)

    def _check_emptied(self, job: _Job, facts: Facts, earlier: Mapping[str, Any]) -> None:
        """ytt's output cannot tell an emptied document from a removed one. Our engine can.

        If that refuses the templates, a last overlay shows whether any document ends up empty.
        """
        untraced = copy(facts)
        untraced.traced = None
        try:
            self._embedded.render(job.layers, untraced, earlier, lambda _: None)
        except Emptied:
            raise
        except ComposeError:
            marked = self._run(job._replace(files={**job.files, **LAST_OVERLAY})).stdout
            if EMPTIED in _read_trees(marked):
                raise Emptied(
                    "a document is empty after the overlays, as when one has no body; put that "
                    "overlay under an `if`, or use overlay/remove to remove the document"
                ) from None

    def _is_needless(self, path: str, job: _Job, output: _Output) -> bool:
        files = {other: content for other, content in job.files.items() if other != path}
        try:
            return self._render(job._replace(files=files)) == output
        except ComposeError:
            return False

    def _positions(self, job: _Job) -> dict[int, tuple[str, int]]:
        for files in job.files, {**job.files, **_IDLE_OVERLAY}:
            with suppress(ComposeError):
                return _read_positions(self._run(job._replace(files=files), "--output=pos").stdout)
        return {}

    def _files(self, facts: Facts) -> Mapping[str, bytes]:
        """The directory, with the request beside each copy of `xp`."""
        if not self._xp_folders:
            return self._directory.files
        library = {f"_ytt_lib/objects/{name}": text for name, text in _objects(facts).items()}
        library["crossplane-request.star"] = _REQUEST_MODULE
        return self._directory.files | {
            f"{folder}/{path}": content
            for folder in self._xp_folders
            for path, content in library.items()
        }

    def _run(self, job: _Job, *flags: str, print: Print | None = None) -> _Output:
        layers = {_LAYER_FILE.format(index): layer for index, layer in enumerate(job.layers)}
        earlier = {_EARLIER_FILE.format(index): data for index, data in enumerate(job.earlier)}
        files = {f"templates/{path}": content for path, content in job.files.items()}
        files |= {f"earlier/{name}": _write_data(data)[0] for name, data in earlier.items()}
        files |= {name: _write_data(layer.data)[0] for name, layer in layers.items()}
        command = [self._executable, *(["--file=earlier"] if earlier else []), "--file=templates"]
        command += [f"--file-mark={p}:type=yaml-template" for p in job.files if p.endswith(".tmpl")]
        command += [f"--data-values-file={name}" for name in layers]
        done, written = self._execute([*command, *flags], files)

        printed, _, error = done.stderr.partition(_ERROR)
        for line in printed.decode(errors="replace").splitlines() if print else ():
            if print and not line.startswith("creating: out/"):
                print(line)
        if done.returncode:
            raise self._failure(job, layers, (error or printed).decode(errors="replace").strip())
        order = [name for name in (*earlier, *job.files) if name in written and is_yaml(name)]
        return _Output(
            b"" if "--output-files=out" in flags else done.stdout,
            {name: written[name] for name in order},
        )

    def _execute(
        self, command: list[str], files: Mapping[str, bytes]
    ) -> tuple[subprocess.CompletedProcess[bytes], dict[str, bytes]]:
        try:
            with tempfile.TemporaryDirectory(prefix="function-ytt-") as name:
                for folder in {os.path.dirname(path) for path in files}:
                    os.makedirs(os.path.join(name, folder), exist_ok=True)
                for path, content in files.items():
                    Path(name, path).write_bytes(content)
                done = subprocess.run(
                    command,
                    cwd=name,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=self._timeout,
                    check=False,
                )
                out = Path(name, "out")
                written = [path for path in out.rglob("*") if path.is_file()]
                return done, {str(path.relative_to(out)): path.read_bytes() for path in written}
        except subprocess.TimeoutExpired:
            raise ComposeError(
                f"the render ran past its time limit (--render-timeout), and ytt was stopped after "
                f"{self._timeout:g}s; look for an endless loop"
            ) from None
        except OSError as error:
            raise ComposeError(f"cannot run --ytt-binary {self._executable}: {error}") from None

    def _failure(self, job: _Job, layers: Mapping[str, Values], text: str) -> ComposeError:
        if re.search(r"^(panic|fatal error): |^goroutine \d", text, re.MULTILINE) or not text:
            cause = re.search(r"^(?:panic|fatal error): .*", text, re.MULTILINE)
            return ComposeError(
                f"ytt crashed ({cause[0] if cause else 'it was killed'}); look for endless "
                "recursion, or a value too large for the memory limit"
            )
        failures = _read_failures(text, layers)
        if not failures:
            return ComposeError(text)
        # ytt stops at the first layer with a value of the wrong type.
        if text.startswith("Overlaying"):
            failed = {failure.layer for failure in failures}
            rest = [layer for layer in job.layers if layer.name not in failed]
            flags = "--data-values-inspect", "--dangerous-data-values-disable-validation"
            try:
                self._run(_Job(job.files, rest), *flags)
            except InvalidValues as more:
                failures += more.failures
        return InvalidValues(failures)


def _objects(facts: Facts) -> dict[str, bytes]:
    """The files that crossplane-request.star reads."""
    objects: dict[str, Any] = {}
    index: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
    for section in SECTIONS:
        for name in facts.names(section):
            value = facts.read(section, name)
            if section in ("observed", "desired", "required"):
                number = str(len(objects))
                objects[number], value = value, f"{number}.star"
            index[section][name] = value
    files = {}
    for name, value in (objects | {"index": index}).items():
        files[f"{name}.json"] = _write_data(value)[0]
        files[f"{name}.star"] = _OBJECT_MODULE % name.encode()
    return files


def _write_data(data: Any) -> tuple[bytes, list[_Keys]]:
    """YAML in JSON's syntax, where no text can be taken for code, and the path of each line."""
    lines, paths = zip(*_lines(data, (), ""), strict=True)
    text = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", "\n".join(lines))
    return text.encode(errors="replace") + b"\n", list(paths)


def _read_trees(output: bytes) -> list[Tree]:
    try:
        trees = load(_pad_lines(_quote_merge_keys(output)), "ytt's output")
        return [tree for tree in trees if tree is not None]
    except (YamlError, yaml.YAMLError) as error:
        raise ComposeError(f"cannot read what --ytt-binary printed: {error}") from None


def _read_positions(output: bytes) -> dict[int, tuple[str, int]]:
    """Where each document was written, by its index, from the output of `-o pos`."""
    found = enumerate(_POSITION.findall(output.decode(errors="replace")))
    return {index: (file, int(line)) for index, (file, line) in found if line.isdigit()}


def _read_failures(error: str, layers: Mapping[str, Values]) -> list[Failure]:
    """The failures in an error of ytt's, if it is about the values. `layers` is by file name."""

    def failure(found: re.Match[str], message: str) -> Failure:
        layer = layers[found["file"]]
        path = _write_data(layer.data)[1][int(found["line"]) - 1]
        return Failure(path, message, layer.name, None)

    failures = []
    if error.startswith("Overlaying data values"):
        for found in _TYPE_FAILURE.finditer(error):
            if found["file"] not in layers:
                return []
            facts = re.sub(r"\n +=", ",", found["facts"]).strip()
            failures.append(
                failure(found, f"not declared in the schema: {facts}" if found["title"] else facts)
            )
    elif error.startswith("Validating final data values"):
        for found in _RULE_FAILURE.finditer(error):
            rules = " ".join(found["rules"].split()).removeprefix("- ")
            if found["file"] in layers and found["line"]:
                failures.append(failure(found, rules))
            else:
                failures.append(Failure(_path(found["path"]), rules, None, None))
    return failures


def _path(text: str) -> _Keys:
    try:
        return tuple(int(key) if key.isdecimal() else key for key in parse_path(text))
    except ValueError:
        return (text,)


def _lines(value: Any, path: _Keys, head: str, tail: str = "") -> Iterator[tuple[str, _Keys]]:
    if isinstance(value, dict):
        yield head + "{", path
        for key, item in value.items():
            # Without the "?", YAML refuses a key of over 1,024 characters.
            yield from _lines(item, (*path, key), f"? {_scalar(key)} : ", ",")
        yield "}" + tail, path
    elif isinstance(value, list):
        yield head + "[", path
        for index, item in enumerate(value):
            yield from _lines(item, (*path, index), "", ",")
        yield "]" + tail, path
    else:
        yield head + _scalar(value) + tail, path


def _scalar(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    return json.dumps(value, ensure_ascii=False)


def _pad_lines(output: bytes) -> bytes:
    """ytt prints U+2028 and U+2029 as line breaks, but refuses more lines than line feeds."""
    return output + b"#\n" * sum(output.count(each.encode()) for each in "\u2028\u2029")


def _quote_merge_keys(output: bytes) -> bytes:
    """ytt prints the key "<<" bare, and reading that back would merge its value into the map."""
    if b"<<:" not in output:
        return output
    text = output.decode()
    tokens = yaml.scan(text, Loader=yaml.CSafeLoader)
    bare = [t for t in tokens if isinstance(t, yaml.ScalarToken) and t.plain and t.value == "<<"]
    for token in reversed(bare):
        text = f'{text[: token.start_mark.index]}"<<"{text[token.end_mark.index :]}'
    return text.encode()
