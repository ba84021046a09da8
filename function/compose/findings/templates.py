"""The findings about files and code: `unknown-annotation`, `unrendered-file` and
`unknown-requirement`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from function import ytt
from function.compose.engines.base import Rendering
from function.compose.engines.embedded import EmbeddedProgram
from function.compose.engines.host import RequestModule
from function.compose.findings.render import Flaw, Render
from function.compose.sources.assemble import MODULES, Directory, is_yaml, unnamed
from function.compose.xp.facts import Facts
from function.wording import nearest, question
from function.ytt.fragment import Fragment
from function.ytt.host import Native
from function.ytt.nodes import Tree

_ANNOTATION = re.compile(rb"#@(\S+)")
_CODE = re.compile(rb"(?:^|\s)#@[ a-z]|\(@[-= ]", re.MULTILINE)
_NO_VALUE = re.compile(rb"[:-][ \t]+#@")


class Merge(NamedTuple):
    """A dict that `xp.merge` gave, which has lost the lines of the fragments that went into it."""

    fragments: list[Tree]
    keys: set[Any]
    callers: list[ytt.Position]


class Positioned(EmbeddedProgram):
    """The templates, compiled to keep every field's line."""

    def __init__(self, directory: Directory) -> None:
        super().__init__(directory, ytt.Options(keep_positions=True))
        self.merges: list[Merge] = []
        """Those of the last render."""

    def _request(self, facts: Facts) -> RequestModule:
        self.merges = []
        return _NotingMerges(facts, self.merges)


class _NotingMerges(RequestModule):
    def __init__(self, facts: Facts, merges: list[Merge]) -> None:
        super().__init__(facts)
        self._merges = merges

    def _bind(self, functions: dict[str, Any]) -> ytt.Record:
        def merge(*maps: Any) -> Any:
            result = functions["merge"].function(*maps)
            self._note_merge(result, [each.tree for each in maps if type(each) is Fragment])
            return result

        return super()._bind(functions | {"merge": Native(merge)})

    def _note_merge(self, result: Any, fragments: list[Tree]) -> None:
        """A template may go on with any map inside the result."""
        fragments = [each for each in fragments if isinstance(each, dict)]
        if fragments and isinstance(result, dict):
            keys = {key for key in result if type(key) is str}
            self._merges.append(Merge(fragments, keys, ytt.call_stack()))
            for key in sorted(keys):
                self._note_merge(result[key], [each.get(key) for each in fragments])


class Templates:
    """What is known of one program's files."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    def verdicts(self, rendering: Rendering) -> list[Flaw]:
        """Those that are looked for in every call."""
        if not rendering.unread:
            return self._null_values
        remedy = "end its name in .yml, .yaml or .tmpl, or remove it"
        text = "it names a composed resource, but is neither rendered, loaded nor read"
        return self._null_values + [
            Flaw("unrendered-file", text, remedy, self._first_code(path), is_fatal=True)
            for path in rendering.unread
        ]

    def flaws(self, render: Render) -> Iterator[Flaw]:
        yield from (each for each in self.unknown_annotations if not each.is_fatal)
        yield from self._unrendered_files(render)
        yield from self._unknown_requirements(render)

    @cached_property
    def with_positions(self) -> Positioned:
        directory = Directory(dict(self._files), self._suspects)
        return Positioned(directory)

    @cached_property
    def _null_values(self) -> list[Flaw]:
        return [each for each in self.unknown_annotations if each.is_fatal]

    @cached_property
    def unknown_annotations(self) -> list[Flaw]:
        """A search of the text is quick, but only the engine can tell a comment from a string."""
        known = {name.encode() for name in ytt.ANNOTATIONS}
        flaws: list[Flaw] = []
        for path, content in self._files.items():
            if is_yaml(path) and not known.issuperset(_ANNOTATION.findall(content)):
                with suppress(ytt.Error):  # It is an error only if something loads the file.
                    flaws += _unknown_annotations(path, content)
        return flaws

    @cached_property
    def _suspects(self) -> tuple[str, ...]:
        """The files with code that ytt does not render by itself, and that no other file names.

        One that only some XRs make a template read is no mistake.
        """
        files = self._files
        unrendered = [
            path
            for path, content in files.items()
            if "/_ytt_lib/" not in "/" + path
            and not path.lower().endswith(".md")
            and (path.endswith(MODULES) or not is_yaml(path))
            and (content.strip() if path.endswith(".star") else _CODE.search(content))
        ]
        return unnamed(unrendered, files)

    def _unrendered_files(self, render: Render) -> Iterator[Flaw]:
        """A template can also compute the name of what it reads, which only a render shows."""
        if not (self._suspects and (second := render.again())):
            return
        for path in (path for path in second.unread if path not in render.rendering.unread):
            remedy = "end its name in .yml, .yaml or .tmpl, or remove it"
            if path.endswith(MODULES):
                remedy = (
                    "ytt only loads a file with such a name, so load it, rename it or remove it"
                )
            text = "it has template code, but is neither rendered, loaded nor read"
            yield Flaw("unrendered-file", text, remedy, self._first_code(path))

    def _first_code(self, path: str) -> ytt.Position:
        content = self._files[path]
        code = _CODE.search(content)
        return ytt.Position(path, content.count(b"\n", 0, code.end()) + 1 if code else 1)

    def _unknown_requirements(self, render: Render) -> Iterator[Flaw]:
        reads = [read for read in render.reads if read.section == "required"]
        keys = render.lookups.keys() if reads else set()
        for read in dict.fromkeys(reads):
            if read.name in keys or self._may_ask_for(read.name):
                continue
            remedy = "add it to the input's requirements, or to an ExtraResources document"
            remedy = question(read.name, nearest(read.name, keys), remedy)
            text = f'nothing asks for the requirement "{read.name}", so xp.required gives None'
            yield Flaw("unknown-requirement", text, remedy, ytt.Position(read.file, read.line))

    def _may_ask_for(self, key: str) -> bool:
        """Whether an ExtraResources document has the key, although this render left it out."""
        written = re.compile(rb"""(?<![\w.-])%b["']?[ \t]*:""" % re.escape(key.encode()))
        return any(map(written.search, self._lookup_documents))

    @cached_property
    def _lookup_documents(self) -> list[bytes]:
        return [
            document
            for content in self._files.values()
            if b"ExtraResources" in content
            for document in re.split(rb"\n---", content)
            if b"ExtraResources" in document
        ]


def _unknown_annotations(path: str, content: bytes) -> Iterator[Flaw]:
    lines = content.split(b"\n")
    for each in ytt.compile([ytt.File(path, content, "yaml-template")]).unknown_annotations():
        name, place = each.name, each.position
        is_null = each.follows_null and bool(_NO_VALUE.search(lines[place.line - 1]))
        effect = "leaves the value null" if is_null else "does nothing"
        text = f'"#@{name}" is no annotation of ytt\'s, so it {effect}'
        remedy = f'for code, put a space after "#@": "#@ {name}"; for a comment, write "#!"'
        if "." not in name and "(" not in name and (close := nearest(name, ytt.ANNOTATIONS)):
            remedy = question(f"#@{name}", f"#@{close}")
        yield Flaw("unknown-annotation", text, remedy, place, is_fatal=is_null)
