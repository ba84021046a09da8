"""Gathers an input's templates and libraries into the one ytt directory that both engines run."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files as package_files

from yaml.reader import ReaderError

from function.compose.errors import ComposeError
from function.compose.limits import MAX_FILES, MAX_FOLDER_DEPTH, MAX_TEMPLATE_BYTES, MIB
from function.compose.observed.marks import NAME
from function.compose.sources.base import Files, digest, encoded
from function.compose.step.input import Input
from function.decoding import decode

XP_LIBRARY = "_ytt_lib/crossplane/crossplane.star"
CASE_SUFFIXES = (".test.yaml", ".test.yml")

# ytt prints no empty document, so an overlay that empties one would pass for overlay/remove.
# With overlayDesired a last overlay puts this string in the place of each.
EMPTIED = "ytt.fn.crossplane.io/emptied"
LAST_OVERLAY = {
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
MODULES = (".star", ".lib.yml", ".lib.yaml", ".lib.txt")
# The annotation itself, or code in a place from which it could come.
_NAMES_A_RESOURCE = re.compile(
    re.escape(NAME.encode()) + rb"|#@.*\bannotations\("
    rb"|^(?:metadata|[ \t]+annotations):[ \t]+#@|^---[ \t]+#@(?![ \t]*xp\.status\()"
    rb"|^metadata:.*\n(?:(?:[ \t#].*)?\n)*?[ \t]+\S+:[ \t]+#@[ \t]*template\.replace\(",
    re.MULTILINE,
)
_DEFINITION = re.compile(rb"^[ \t]*(?:#@|\(@-?)[ \t]*def[ \t]", re.MULTILINE)
_QUOTED = re.compile(rb"""["'/:]([^"'/:\n]+)(?=["'])""")
_VALUES_DOCUMENT = re.compile(rb"^[ \t]*#@data/values", re.MULTILINE)
_CASE = re.compile(rb"""apiVersion["']?[ \t]*:[ \t]*["']?test\.ytt\.fn\.crossplane\.io/""")
_CONTENT = re.compile(rb"^[ \t]*(?:[^#\s-]|#@|-(?!--\s*$))", re.MULTILINE)


@dataclass(frozen=True)
class Directory:
    """`files` are in ytt's order."""

    files: dict[str, bytes]
    strays: tuple[str, ...]
    """Files that seem to hold composed resources, but that ytt will not render by itself."""


def assemble(step: Input, source: Files, libraries: Mapping[str, Files]) -> Directory:
    """`source` is what the input's source holds, to which its `files` add."""
    own = own_files(step, source)
    files = with_libraries(own | LAST_OVERLAY if step.overlay_desired else own, libraries)
    return Directory(files, _strays(files))


def identify(step: Input, source: Files, libraries: Mapping[str, Files]) -> str:
    """The digest of all that `assemble` would take from these files."""
    files = own_files(step, source)
    for name, library in libraries.items():
        # No template's own path begins with a slash.
        files |= {f"/{name}": b""} | {f"/{name}/{p}": c for p, c in _normalize(library).items()}
    return digest(files)


def own_files(step: Input, source: Files) -> dict[str, bytes]:
    own = _normalize({**source, **encoded(step.files)})
    # A mount that came up empty would otherwise delete every resource.
    is_blank = not any(content.strip() for content in source.values())
    files_stand_in = step.source == "Inline" and step.inline is None
    if (is_blank and not files_stand_in) or not any(_is_template(*file) for file in own.items()):
        found = ", ".join(sorted(own)[:10]) or "no files"
        raise ComposeError(
            f"source {step.source} gives no template (found {found}); a template is a .yml, .yaml "
            "or .tmpl file that holds more than a schema or data values"
        )
    return own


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
    return {
        path: clean_text(path, content)
        for path, content in files.items()
        if not is_test_case(path, content)
    }


def is_test_case(path: str, content: bytes) -> bool:
    """A template may have such a name too, and leaving that out would delete its resources."""
    return path.endswith(CASE_SUFFIXES) and bool(
        _CASE.search(content) or _CASE.search(clean_text(path, content))
    )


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
        return content.decode("utf-8-sig").replace("\r\n", "\n").encode()
    except UnicodeDecodeError:
        if not path.endswith((*_YAML, ".star")):
            return content
    try:
        return decode(content).text.encode()
    except ReaderError:
        raise ComposeError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _is_template(path: str, content: bytes) -> bool:
    return (
        is_yaml(path)
        and not path.endswith(MODULES)
        and "/_ytt_lib/" not in "/" + path
        and _CONTENT.search(content) is not None
        and not _VALUES_DOCUMENT.search(content)
    )


def unnamed(paths: Sequence[str], files: Files) -> tuple[str, ...]:
    """Those that no other file names. One that only some XRs make a template read is no mistake."""
    namers = defaultdict(set)
    for path, content in files.items() if paths else ():
        for name in _QUOTED.findall(content):
            namers[name].add(path)
    return tuple(path for path in paths if namers[posixpath.basename(path).encode()] <= {path})


def _strays(files: Files) -> tuple[str, ...]:
    def is_stray(path: str, content: bytes) -> bool:
        if path.endswith(MODULES):  # With no function to load, it is a template by another name.
            if path.endswith(".star") or _DEFINITION.search(content):
                return False
        elif is_yaml(path) or path.lower().endswith(".md"):
            return False
        return _NAMES_A_RESOURCE.search(content.replace(b"\0", b"")) is not None  # UTF-16 too

    return unnamed([path for path, content in files.items() if is_stray(path, content)], files)
