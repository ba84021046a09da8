"""Keeps validated inputs and compiled templates, by their content."""

from __future__ import annotations

import gc
import hashlib
import sys
from collections.abc import Callable, Hashable
from time import monotonic

from function.compose.caching import Cache
from function.compose.config import Config, Workspace
from function.compose.engines.base import Program
from function.compose.engines.embedded import EmbeddedProgram, WhatIfProgram
from function.compose.limits import MIB
from function.compose.protocol.request import Request
from function.compose.protocol.structs import canonical
from function.compose.sources.assemble import Directory, is_yaml
from function.compose.sources.catalog import Templates
from function.compose.step.input import Input, parse_input
from function.wording import count

_OBJECT = 100
"""The bytes that one of a program's objects takes, with the gaps around it."""

# The bytes of memory for a byte of source: in its copies, and at the most.
_COPIES, _MOST = 3, 80

_WARNING_SECONDS = 60


class Programs:
    """A byte of source takes from 3 to over 30 once it is compiled, so programs are weighed.

    A program's weight includes its source's copies in the caches of inputs, folders and artifacts.
    """

    def __init__(self, config: Config, workspace: Workspace) -> None:
        self._config = config
        self._workspace = workspace
        self._inputs: Cache[bytes, tuple[Input, bytes]] = Cache(config.cache_bytes // 8)
        self._programs: Cache[Hashable, Program] = Cache(config.cache_bytes)
        self._unweighed: tuple[Hashable, Program, int, int] | None = None
        """A program in its first call, in which it compiles the files that it needs."""
        self._warned = -float(_WARNING_SECONDS)

    def input(self, request: Request) -> tuple[Input, bytes]:
        """The step's input, and the key for `Sources.read`."""
        if self._unweighed:
            self._weigh(*self._unweighed)
        content = canonical(request.message.input)
        entry = self._inputs.get(content)
        if entry is None:
            entry = parse_input(content), hashlib.sha256(content).digest()
            self._inputs.put(content, entry, 2 * len(content))
        return entry

    def compiled(self, templates: Templates) -> tuple[Program, bool]:
        """Also whether it was already compiled. Steps with the same templates share one."""
        return self._kept(templates, self._compile)

    def what_if(self, templates: Templates) -> WhatIfProgram:
        """Few calls need it, so it is compiled and kept apart."""
        program = self._kept(templates, WhatIfProgram)[0]
        assert isinstance(program, WhatIfProgram)
        return program

    def _kept(
        self, templates: Templates, compile: Callable[[Directory], Program]
    ) -> tuple[Program, bool]:
        key = templates.digest, templates.step.overlay_desired, compile is WhatIfProgram
        if self._unweighed:
            self._weigh(*self._unweighed)
        if program := self._programs.get(key):
            return program, True
        directory = templates.directory()
        compiling = max(map(_memory_to_compile, directory.files.items()))
        self._programs.make_room(min(compiling, self._programs.size // 2))
        if self._programs.dropped_bytes > self._programs.size // 32:
            # Programs hold cycles, and a worker seldom collects its oldest objects by itself.
            self._programs.dropped_bytes = 0
            gc.collect()
        objects = sys.getallocatedblocks()
        program = compile(directory)
        source = sum(map(len, directory.files.values()))
        self._unweighed = key, program, source, objects
        return program, False

    def warning(self) -> str:
        """For the operator's log, at most once a minute."""
        missed = self._programs.missed
        if not missed or monotonic() - self._warned < _WARNING_SECONDS:
            return ""
        self._programs.missed, self._warned = 0, monotonic()
        return (
            f"the templates in use do not fit in a worker's {self._programs.size // MIB}Mi cache, "
            f"so {count(missed, 'call')} had to compile theirs again; raise --render-memory"
        )

    def _weigh(self, key: Hashable, program: Program, source: int, objects_before: int) -> None:
        """The bound is for a first call that also imported modules."""
        objects = max(sys.getallocatedblocks() - objects_before, 0)
        self._programs.put(key, program, min(_OBJECT * objects + _COPIES * source, _MOST * source))
        self._unweighed = None

    def _compile(self, directory: Directory) -> Program:
        if self._config.ytt_binary:
            from function.compose.engines.binary import BinaryProgram  # Few runs need it.

            return BinaryProgram(directory, self._config.ytt_binary, self._workspace.ytt_timeout)
        return EmbeddedProgram(directory, self._workspace.engine)


def _memory_to_compile(file: tuple[str, bytes]) -> int:
    """A rough guess. Files are compiled one at a time, and code takes far more than data."""
    path, content = file
    if path.endswith(".star"):
        return 8 * len(content) + 4096 * content.count(b"\n")
    if is_yaml(path):
        return 8 * len(content) + 256 * content.count(b"\n") + 8192 * content.count(b"#@")
    return 0
