"""Turns the `--data-value*` flags of `eval` into layers of data values."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from function.cli.console import CommandError
from function.cli.eval.files import Disk
from function.ytt.inputs import Layer, Setting, ValuesFile


def value_layers(flags: Any, disk: Disk, environ: Mapping[str, str]) -> Iterator[Layer]:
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
            for name, text in environ.items():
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
                raise CommandError(f"{flag} {argument}: expected KEY=VALUE")
            library, key = _split_key(flag, name)
            content = _one_file(disk, text) if flag.endswith("file") else os.fsencode(text)
            is_yaml = flag.endswith("yaml")
            yield Setting(tuple(key.split(".")), content, f"{flag} {name}", is_yaml, library)


def _one_file(disk: Disk, path: str) -> bytes:
    inputs = disk.read(path)
    if len(inputs) != 1:
        raise CommandError(f"--data-value-file: {path} is a folder, not a file")
    return inputs[0].file.content


def _split_library(flag: str, argument: str) -> tuple[str, str]:
    library, colon, rest = argument.partition(":")
    if not (colon and library.startswith("@")):
        return "", argument
    if library == "@":
        raise CommandError(f"{flag} {argument}: expected a library's name after the '@'")
    return library, rest


def _split_key(flag: str, argument: str) -> tuple[str, str]:
    library, key = _split_library(flag, argument)
    if ":" in key:
        raise CommandError(f"{flag} {argument}: a ':' can only follow a library, as in @lib:key")
    return library, key
