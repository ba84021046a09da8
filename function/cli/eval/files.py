"""What `eval` reads and writes: `-f`, `--file-mark`, `--data-value*` and `--output-files`."""

from __future__ import annotations

import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from function.cli import outputs
from function.errors import UserError
from function.ytt.inputs import File, FileType, Layer, Setting, ValuesFile

MARKS: dict[str, Sequence[str] | None] = {
    "path": None,
    "type": get_args(FileType),
    "exclude": ["true"],
    "for-output": ["true"],
    "exclusive-for-output": ["true"],
}


@dataclass
class Input:
    """A file and the name that marks match, which no alias or `path` mark changes."""

    name: str
    file: File


class Disk:
    """Reads what a flag names: a file, a folder, `-`, or `alias=` before any of them."""

    def __init__(self, allowed_links: Sequence[str], allow_all_links: bool) -> None:
        self._has_read_stdin = False
        self._allowed_links = allowed_links
        self._allow_all_links = allow_all_links

    def read(self, argument: str) -> list[Input]:
        """The files of one argument, a folder's in path order."""
        alias, _, path = argument.rpartition("=")
        if re.search("(^|=)https?://", argument):
            raise UserError(f"{argument}: eval fetches no URLs. Download it, and name the file.")
        if "=" in alias:
            raise UserError(f"{argument}: expected PATH or ALIAS=PATH, with only one '='")
        if path == "-":
            name, content = "stdin.yml", self._standard_input()
        elif stat.S_ISDIR(os.lstat(path).st_mode):
            found = sorted(self._walk(path, ""), key=lambda entry: os.fsencode(entry[0]))
            return [Input(name, File(name, content)) for name, content in found]
        else:
            name, content = os.path.basename(path), self._content(path)
        return [Input(name, File(alias or name, content))]

    def _standard_input(self) -> bytes:
        if self._has_read_stdin:
            raise UserError("standard input can be read once, but '-' is in more than one flag")
        self._has_read_stdin = True
        return sys.stdin.buffer.read()

    def _walk(self, folder: str, prefix: str) -> Iterator[tuple[str, bytes]]:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, self._content(entry.path)

    def _content(self, path: str) -> bytes:
        mode = os.stat(path).st_mode
        if os.path.islink(path) and not stat.S_ISFIFO(mode):
            self._check_link(path)
            if stat.S_ISDIR(mode):
                return b""  # ytt lists a link to a folder as a file, and never enters it.
        elif not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
            raise UserError(f"{path}: expected a regular file or a pipe")
        with open(path, "rb") as stream:
            return stream.read()

    def _check_link(self, path: str) -> None:
        target = os.path.realpath(path)
        allowed = map(os.path.abspath, self._allowed_links)
        if not self._allow_all_links and all(os.path.commonpath([a, target]) != a for a in allowed):
            raise UserError(
                f"{path} is a symbolic link to {target}."
                " To follow it, name its destination in --allow-symlink-destination."
            )


def mark_files(inputs: list[Input], marks: Sequence[str]) -> list[File]:
    """The files after each `--file-mark PATTERN:KEY=VALUE`, in turn."""
    exclusive: list[Input] = []
    for mark in marks:
        pattern, key, value = _parse_mark(mark)
        matched = [each for each in inputs if pattern.fullmatch(each.name)]
        if not matched:
            raise UserError(f"--file-mark {mark}: no file matches. See --files-inspect.")
        if key == "exclude":
            inputs = [each for each in inputs if not pattern.fullmatch(each.name)]
        elif key == "exclusive-for-output":
            exclusive += matched
        else:
            change: dict[str, Any] = {"for_output": True} if key == "for-output" else {key: value}
            for each in matched:
                each.file = replace(each.file, **change)
    if chosen := set(map(id, exclusive)):
        return [replace(each.file, for_output=id(each) in chosen) for each in inputs]
    return [each.file for each in inputs]


def _parse_mark(mark: str) -> tuple[re.Pattern[str], str, str]:
    pattern, _, setting = mark.partition(":")
    key, equals, value = setting.partition("=")
    if not equals or key not in MARKS:
        raise UserError(
            f"--file-mark {mark}: expected PATH:KEY=VALUE, where KEY is one of {', '.join(MARKS)}"
        )
    if (choices := MARKS[key]) and value not in choices:
        raise UserError(f"--file-mark {mark}: {key} takes {', '.join(choices)}")
    expression = re.escape(pattern).replace(r"\*\*/\*", ".+").replace(r"\*", "[^/]+")
    return re.compile(expression), key, value


def value_layers(flags: Any, disk: Disk) -> Iterator[Layer]:
    """The layers, lowest first. ytt orders flags by their kind, wherever they stand."""
    for argument in flags.data_values_file:
        library, path = _split_library("--data-values-file", argument)
        for each in disk.read(path):
            # ytt takes any file at the top of a folder, but only YAML from further down.
            if "/" not in each.name or each.name.endswith((".yml", ".yaml")):
                yield ValuesFile(each.file.path, each.file.content, library)

    for flag, prefixes in (
        ("--data-values-env", flags.data_values_env),
        ("--data-values-env-yaml", flags.data_values_env_yaml),
    ):
        for argument in prefixes:
            library, prefix = _split_key(flag, argument)
            for name, text in os.environ.items():
                if name.startswith(prefix + "_"):
                    keys = tuple(name[len(prefix) + 1 :].split("__"))
                    is_yaml = flag.endswith("yaml")
                    yield Setting(keys, os.fsencode(text), f"{flag} {name}", is_yaml, library)

    for flag, arguments in (
        ("--data-value", flags.data_value),
        ("--data-value-yaml", flags.data_value_yaml),
        ("--data-value-file", flags.data_value_file),
    ):
        for argument in arguments:
            name, equals, text = argument.partition("=")
            if not equals:
                raise UserError(f"{flag} {argument}: expected KEY=VALUE")
            library, key = _split_key(flag, name)
            content = _one_file(disk, text) if flag.endswith("file") else os.fsencode(text)
            is_yaml = flag.endswith("yaml")
            yield Setting(tuple(key.split(".")), content, f"{flag} {name}", is_yaml, library)


def _one_file(disk: Disk, path: str) -> bytes:
    inputs = disk.read(path)
    if len(inputs) != 1:
        raise UserError(f"--data-value-file: {path} is a folder, not a file")
    return inputs[0].file.content


def _split_library(flag: str, argument: str) -> tuple[str, str]:
    library, colon, rest = argument.partition(":")
    if not (colon and library.startswith("@")):
        return "", argument
    if library == "@":
        raise UserError(f"{flag} {argument}: expected a library's name after the '@'")
    return library, rest


def _split_key(flag: str, argument: str) -> tuple[str, str]:
    library, key = _split_library(flag, argument)
    if ":" in key:
        raise UserError(f"{flag} {argument}: a ':' can only follow a library, as in @lib:key")
    return library, key


def write_files(files: Mapping[str, bytes], folder: str, *, empty_first: bool) -> bytes:
    """Write the files under a folder, and give ytt's report of them."""
    targets = {os.path.normpath(f"{folder}/{name}"): content for name, content in files.items()}
    root = os.path.abspath(folder)
    for target in targets:
        if os.path.commonpath([root, os.path.abspath(target)]) != root:
            raise UserError(f"{target} would lie outside the output folder {folder}")
    if empty_first and os.path.lexists(folder):
        real = os.path.realpath(folder)
        if os.path.commonpath([real, os.getcwd()]) == real:
            raise UserError(f"will not empty {folder}, which holds the current folder")
        outputs.check(Path(folder).rglob("*"))
        shutil.rmtree(folder)
    # Rendered files may hold secrets, so only their owner can read them, as with ytt.
    previous = os.umask(0o077)
    try:
        outputs.save({Path(target): content for target, content in targets.items()})
    finally:
        os.umask(previous)
    return b"".join(b"creating: %s\n" % os.fsencode(target) for target in targets)
