"""Finds a project's objects among all else that a repository holds.

A file is parsed only if its text names a kind that is wanted. One that names such a kind and does
not parse is a problem, unless it is the template of another tool.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from function.compose.sources.assemble import CASE_SUFFIXES
from function.errors import Position, Problem, UserError
from function.kube.definitions import XRD, Definition
from function.kube.objects import field as get
from function.kube.objects import group_of
from function.local.composed import RESOURCE_NAME
from function.manifests.reader import Manifest, objects, parse, read_bytes
from function.project.settings import Settings, document

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

PACKED = b"# Packed by function-ytt"
"""What each file of `pack --output-dir` begins with."""

PACKAGE_FILES = ("crossplane-project.yaml", "upbound.yaml", "crossplane.yaml")

_GROUP = "apiextensions.crossplane.io"
_KEY = rb"""["']?\s*:\s*["']?"""
_APIS = re.compile(
    rb"kind" + _KEY + rb"(?:Composition|CompositeResourceDefinition|EnvironmentConfig)\b"
)
_CASE = re.compile(rb"test\.ytt\.fn\.|^(?:extends|xr):|^kind: Case\b", re.MULTILINE)
_LIST = re.compile(rb'^kind: List\s*$|^(?:\{.*| {2,4})"kind": ?"(?:List|SavedPlan)"', re.MULTILINE)
# Such a template for ytt or for envsubst may well parse.
_UNRENDERED = re.compile(rb"^#@|^  name: [^#\n]*\$\{?[A-Z]", re.MULTILINE)
_BINDING = re.compile(rb"^  name(?:space)?: \(.*\$\w", re.MULTILINE)
_GO_TEMPLATE = re.compile(rb"^(?: {0,4}| {0,4}[\w./-]+: +\S*)\{\{", re.MULTILINE)

_Ignored = tuple[tuple[str, "GitIgnoreSpec"], ...]


@dataclass
class Contents:
    xrds: list[Manifest] = field(default_factory=list)
    compositions: list[Manifest] = field(default_factory=list)

    samples: list[Manifest] = field(default_factory=list)
    """The objects in the groups of the project's APIs: XRs and claims, and perhaps others."""

    environment: list[Manifest] = field(default_factory=list)
    """The EnvironmentConfigs."""

    cases: list[Path] = field(default_factory=list)

    package_files: list[Path] = field(default_factory=list)
    """Those with a name under which Crossplane's tools declare dependencies."""

    files: list[Path] = field(default_factory=list)
    """All YAML and JSON files."""

    problems: list[Problem] = field(default_factory=list)

    passed_over: list[Problem] = field(default_factory=list)
    """What looks like a part of the project, and cannot be checked."""


def search(settings: Settings) -> Contents:
    contents = Contents()
    tops = [settings.path(name) for name in settings.fields.paths or ()]
    wanted = tuple(os.path.join(os.path.abspath(top), "") for top in tops or [settings.root])
    lists = {XRD: contents.xrds, "Composition": contents.compositions}
    lists["EnvironmentConfig"] = contents.environment
    others = []
    contents.files = list(_Walk(settings, contents).files([settings.path("."), *tops]))
    for file in contents.files:
        if file.name in PACKAGE_FILES:
            contents.package_files.append(file)
        if file.name.endswith(CASE_SUFFIXES):
            contents.cases += [file] if _CASE.search(searchable(file)) else []
        elif os.path.join(os.path.abspath(file), "").startswith(wanted):
            if (text := searchable(file)).startswith(PACKED) or _is_assertion(file, text):
                continue
            others.append(file)
            for found in _objects(file, text, _APIS, contents):
                if group_of(found["apiVersion"]) == _GROUP and found["kind"] in lists:
                    lists[found["kind"]].append(found)
    contents.samples = list(_samples(others, contents))
    contents.problems = list(dict.fromkeys(contents.problems))
    contents.passed_over = list(dict.fromkeys(contents.passed_over))
    return contents


def _samples(files: Iterable[Path], contents: Contents) -> Iterator[Manifest]:
    groups = {Definition(xrd).group for xrd in contents.xrds}
    groups |= {
        group_of(get(each, "spec", "compositeTypeRef", "apiVersion"))
        for each in contents.compositions
    }
    if not (groups := groups - {""}):
        return
    # One pattern for any number of groups, so that the time grows with the files alone.
    named = re.compile(rb"apiVersion" + _KEY + rb"([\w.-]+)/")
    for file in files:
        text = searchable(file)
        if re.search(rb"\s#@|^#@", text) and not _APIS.search(text):
            continue  # A template, which may compose an XR.
        if any(group.decode() in groups for group in named.findall(text)):
            for found in _objects(file, text, named, contents):
                if group_of(found["apiVersion"]) in groups and not _is_output(found):
                    yield found


def _is_assertion(file: Path, text: bytes) -> bool:
    """The tests of kuttl and Chainsaw hold parts of objects, to match or to patch them."""
    is_chainsaw = (file.parent / "chainsaw-test.yaml").exists() or _BINDING.search(text)
    return bool(is_chainsaw or re.match(r"\d+-(assert|errors)|assert\b", file.name))


def _is_output(found: Manifest) -> bool:
    """What a render printed, what it is to observe, or what another tool's test asserts."""
    annotations = get(found, "metadata", "annotations") or ()
    is_composed = any(key.endswith(RESOURCE_NAME) for key in annotations)
    return bool(is_composed or get(found, "status", "conditions"))


def searchable(file: Path) -> bytes:
    """For patterns to search. With no NULs they match in UTF-16 too, which the parser judges."""
    try:
        return file.read_bytes().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    except OSError:
        return b""


def _objects(
    file: Path, text: bytes, sign: re.Pattern[bytes], contents: Contents
) -> list[Manifest]:
    is_from_a_cluster = b"resourceVersion" in text and _LIST.search(text)
    if is_from_a_cluster or not sign.search(text):
        return []
    is_about = any(text[: each.start()][-1:] in (b"", b"\n") for each in sign.finditer(text))
    try:
        if not _UNRENDERED.search(text) and not (b"{{" in text and _is_in_chart(file)):
            documents = parse(read_bytes(file), str(file))
            typed = (each for each in documents if get(each, "apiVersion") and get(each, "kind"))
            return objects(typed, str(file))
    except UserError as error:
        if not is_template(text):
            contents.problems += Problem.all_of(error, Position(str(file))) * is_about
            return []
    reason = "it is a template; render it, and add the result to the project"
    contents.passed_over += [Problem(str(file), 0, "", reason)] * is_about
    return []


def is_template(text: bytes) -> bool:
    """A step's own template is indented more deeply than these patterns look."""
    return bool(_UNRENDERED.search(text) or _GO_TEMPLATE.search(text))


def _is_in_chart(file: Path) -> bool:
    folders = (folder for folder in file.absolute().parents if folder.name == "templates")
    return any((folder.parent / "Chart.yaml").exists() for folder in folders)


class _Walk:
    """Leaves out what is hidden, excluded or ignored by git, and other projects."""

    def __init__(self, settings: Settings, contents: Contents) -> None:
        self._root = os.path.abspath(settings.root)
        self._contents = contents
        self._seen: set[str] = set()
        try:
            self._excluded = _spec(settings.fields.exclude or ())
        except ValueError as error:
            raise UserError(str(error), settings.written.where("exclude")) from None

    def files(self, tops: Sequence[Path]) -> Iterator[Path]:
        """What `paths` names is searched even if git ignores it. A link to a file counts once."""
        for top in tops:
            for file in self._below(top, ()) if top.is_dir() else [top]:
                if (real := os.path.realpath(file)) not in self._seen:
                    self._seen.add(real)
                    yield file

    def _below(self, folder: Path, ignored: _Ignored) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self._pass_over(folder, f"it cannot be read: {error.strerror}")
            return
        here = os.path.relpath(folder, self._root)
        prefix = "" if here == "." else f"{here}/"
        if rules := searchable(folder / ".gitignore").decode(errors="replace").splitlines():
            ignored = ((prefix, _spec(filter(_is_pattern, rules))), *ignored)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            is_wanted = is_folder or entry.name.endswith((".yaml", ".yml", ".json"))
            name = prefix + entry.name + "/" * is_folder
            if entry.name.startswith(".") or not is_wanted or self._is_left_out(name, ignored):
                continue
            path = (
                Path(os.path.relpath(entry.path)) if ".." in folder.parts else folder / entry.name
            )
            if os.path.exists(path) and not os.access(path, os.R_OK):
                self._pass_over(path, "it cannot be read: Permission denied")
            elif not is_folder:
                yield from [path] if os.path.isfile(path) else []
            elif _is_project(path):
                self._pass_over(path, "it is a project of its own; run the command there")
            else:
                yield from self._below(path, ignored)

    def _is_left_out(self, name: str, ignored: _Ignored) -> bool:
        verdicts = (spec.check_file(name.removeprefix(prefix)).include for prefix, spec in ignored)
        is_ignored = next((verdict for verdict in verdicts if verdict is not None), False)
        return is_ignored or self._excluded.match_file(name)

    def _pass_over(self, path: Path, reason: str) -> None:
        self._contents.passed_over.append(Problem(str(path), 0, "", reason))


def _spec(lines: Iterable[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # Slow to import, and most commands run in no project.

    return GitIgnoreSpec.from_lines(lines)


def _is_pattern(line: str) -> bool:
    """git passes over a malformed one."""
    try:
        return bool(_spec([line]))
    except ValueError:
        return False


def _is_project(folder: Path) -> bool:
    try:
        return document(folder) is not None
    except UserError:
        return True
