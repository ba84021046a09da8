"""Gathers an input's templates and libraries into the one ytt directory that both engines run."""

from __future__ import annotations

import codecs
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files as package_files
from typing import Any

from function.compose.errors import ComposeError, did_you_mean
from function.compose.limits import MAX_FILES, MAX_FOLDER_DEPTH, MAX_TEMPLATE_BYTES, MIB
from function.compose.protocol.request import Request
from function.compose.protocol.structs import plain
from function.compose.step.input import Input

Files = Mapping[str, bytes]

XP_LIBRARY = "_ytt_lib/crossplane/crossplane.star"

# ytt prints no empty document, so an overlay that empties one would pass for overlay/remove.
# With overlayDesired a last overlay puts this string in the place of each.
EMPTIED = "ytt.fn.crossplane.io/emptied"
_LAST_OVERLAY = {
    "~overlay-desired.yml": b"""\
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=lambda index, left, right: not left, expects="0+"
#@overlay/replace
--- %b
"""
    % EMPTIED.encode()
}
_XP = {
    "crossplane.star": package_files("function.compose.xp").joinpath("crossplane.star").read_bytes()
}
_YAML = (".yml", ".yaml", ".tmpl")
_NAME_ANNOTATION = b"ytt.fn.crossplane.io/composition-resource-name"
_VALUES_DOCUMENT = re.compile(rb"^[ \t]*#@data/values", re.MULTILINE)
_CONTENT = re.compile(rb"^[ \t]*(?:[^#\s-]|#@|-(?!--\s*$))", re.MULTILINE)


@dataclass(frozen=True)
class Directory:
    """`files` are in ytt's order."""

    files: dict[str, bytes]
    strays: tuple[str, ...]
    """Files that seem to hold composed resources, but that ytt will not render by itself."""


def environment_files(key: str, request: Request) -> dict[str, bytes]:
    """The templates of `source: Environment`."""
    environment = request.environment_fields()
    found: Any = plain(environment[key]) if key in environment else None
    if found is None:
        raise ComposeError(
            f'the environment has no key "{key}"{did_you_mean(key, environment)}; an earlier '
            "step, such as function-environment-configs, must put the templates there"
        )
    texts = {"environment.yml": found} if isinstance(found, str) else found
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise ComposeError(
            f'the environment\'s "{key}" must be a template or a map of path to text'
        )
    return {path: text.encode() for path, text in texts.items()}


def assemble(step: Input, source: Files, libraries: Mapping[str, Files]) -> Directory:
    """`source` is what the input's folder or environment key holds."""
    if step.source == "Inline" and step.inline is not None:
        source = {"inline.yml": step.inline.encode()}
    own = _normalize({**source, **{path: text.encode() for path, text in step.files.items()}})
    # A mount that came up empty would otherwise delete every resource.
    is_blank = not any(content.strip() for content in source.values())
    files_stand_in = step.source == "Inline" and step.inline is None
    if (is_blank and not files_stand_in) or not any(_is_template(*file) for file in own.items()):
        found = ", ".join(sorted(own)[:10]) or "no files"
        raise ComposeError(
            f"source {step.source} gives no template (found {found}); a template is a .yml, .yaml "
            "or .tmpl file that holds more than a schema or data values"
        )
    files = with_libraries(own | _LAST_OVERLAY if step.overlay_desired else own, libraries)
    return Directory(files, _strays(own))


def with_libraries(own: Files, libraries: Mapping[str, Files]) -> dict[str, bytes]:
    """ytt looks for a library only beside the file that loads it, so a copy goes there."""
    available = {name: _normalize(files) for name, files in libraries.items()} | {"crossplane": _XP}
    placed = {}
    size = 0
    for path, content in _place(_normalize(own), available, "", ()):
        placed[path] = content
        size += len(content)
        if len(placed) > MAX_FILES or size > MAX_TEMPLATE_BYTES:
            raise ComposeError(
                f"the templates and their libraries exceed {MAX_FILES} files or "
                f"{MAX_TEMPLATE_BYTES // MIB} MiB; split them between steps"
            )
    for path in placed:
        if any(path[:at] in placed for at, character in enumerate(path) if character == "/"):
            raise ComposeError(f"{path} lies in a folder that has the same path as a file")
    return dict(sorted(placed.items()))


def is_yaml(path: str) -> bool:
    return path.endswith(_YAML)


def _place(
    files: Files, libraries: Mapping[str, Files], base: str, chain: tuple[str, ...]
) -> Iterator[tuple[str, bytes]]:
    wanted = {
        posixpath.join(posixpath.dirname(path), "_ytt_lib", name, ""): name
        for path, content in files.items()
        for name in libraries
        if chain.count(name) < 2 and "crossplane" not in chain and _loads(content, name, not chain)
    }
    for path, content in files.items():
        if not path.startswith(tuple(wanted)):
            yield base + path, content
    for folder, name in wanted.items():
        yield from _place(libraries[name], libraries, base + folder, (*chain, name))


def _loads(content: bytes, library: str, is_root: bool) -> bool:
    name = library.encode()
    if b"@%b:" % name in content:
        return True
    # library.get() may compute its argument.
    return b"@ytt:library" in content and library != "crossplane" and (is_root or name in content)


def _normalize(files: Files) -> dict[str, bytes]:
    for path in files:
        _check_path(path)
    return {path: clean_text(path, content) for path, content in files.items()}


def _check_path(path: str) -> None:
    names = path.split("/")
    if not path.isprintable() or any(not name or name.startswith(".") for name in names):
        raise ComposeError(
            f"{path!r} cannot be a template's path: write a relative one, such as lib/names.star, "
            "in which no name starts with a dot"
        )
    if len(names) > MAX_FOLDER_DEPTH + 1:
        raise ComposeError(f"{path} nests more than {MAX_FOLDER_DEPTH} folders deep")


def clean_text(path: str, content: bytes) -> bytes:
    """Text without its byte order mark and carriage returns. Other files stay as they are."""
    try:
        content.decode()
    except UnicodeDecodeError:
        if path.endswith((*_YAML, ".star")):
            raise ComposeError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        return content
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _is_rendered(path: str) -> bool:
    return is_yaml(path) and not path.endswith((".lib.yml", ".lib.yaml")) and not _in_library(path)


def _in_library(path: str) -> bool:
    return "/_ytt_lib/" in "/" + path


def _is_template(path: str, content: bytes) -> bool:
    return (
        _is_rendered(path)
        and _CONTENT.search(content) is not None
        and not _VALUES_DOCUMENT.search(content)
    )


def _strays(files: Files) -> tuple[str, ...]:
    def is_named_elsewhere(path: str) -> bool:
        """A file that only some XRs make a template read is no mistake."""
        quoted = re.compile(rb"""["'/]%b["']""" % re.escape(posixpath.basename(path).encode()))
        return any(quoted.search(content) for other, content in files.items() if other != path)

    return tuple(
        path
        for path, content in sorted(files.items())
        if (_NAME_ANNOTATION in content or b"#@ xp.annotations(" in content)
        and not (_is_rendered(path) or _in_library(path) or path.endswith(".star"))
        and not is_named_elsewhere(path)
    )
