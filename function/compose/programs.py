"""Keeps validated inputs and compiled templates, by their content."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from cachetools import LRUCache

from function.compose.config import Config
from function.compose.engines.base import Program
from function.compose.engines.binary import BinaryProgram
from function.compose.engines.embedded import EmbeddedProgram
from function.compose.limits import MIB
from function.compose.protocol.request import Request
from function.compose.protocol.structs import canonical
from function.compose.sources import assemble as sources
from function.compose.sources.walk import Folders
from function.compose.step.input import Input, parse_input

# An entry weighs its source's size and this much more, which also bounds the count.
_ENTRY_WEIGHT = 48 * 1024
_CACHE_WEIGHT = 12 * MIB


class Programs:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._folders = Folders(config)
        self._inputs: LRUCache[bytes, tuple[Input, int]] = _weighted_cache()
        self._programs: LRUCache[Hashable, tuple[Program, int]] = _weighted_cache()

    def input(self, request: Request) -> tuple[Input, bytes]:
        """The step's input, and the key for `program`."""
        key = canonical(request.message.input)
        entry = self._inputs.get(key)
        if entry is None:
            entry = self._inputs[key] = parse_input(key), len(key)
        return entry[0], key

    def program(self, step: Input, input_key: bytes, request: Request) -> tuple[Program, bool]:
        """The step's templates as they are now, and whether they were already compiled."""
        source: sources.Files = {}
        source_key: Hashable = None
        if step.source == "FileSystem" and step.file_system:
            snapshot = self._folders.read(step.file_system.dir_path)
            source, source_key = snapshot.files, snapshot.digest
        elif step.source == "Environment" and step.environment:
            source = sources.environment_files(step.environment.key, request)
            source_key = tuple(source.items())
        libraries = {name: self._folders.read(folder) for name, folder in step.libraries.items()}
        key = input_key, source_key, *(library.digest for library in libraries.values())
        if entry := self._programs.get(key):
            return entry[0], True
        directory = sources.assemble(step, source, {n: each.files for n, each in libraries.items()})
        program = self._compile(directory)
        self._programs[key] = program, len(input_key) + sum(map(len, directory.files.values()))
        return program, False

    def _compile(self, directory: sources.Directory) -> Program:
        if self._config.ytt_binary:
            return BinaryProgram(directory, self._config.ytt_binary, self._config.ytt_timeout)
        return EmbeddedProgram(directory)


def _weighted_cache() -> LRUCache[Any, Any]:
    """For (value, size) pairs. One that is larger than the cache has it to itself."""
    return LRUCache(_CACHE_WEIGHT, lambda entry: min(entry[1] + _ENTRY_WEIGHT, _CACHE_WEIGHT))
