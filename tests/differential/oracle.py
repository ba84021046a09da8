"""Runs the same files through the embedded engine and the official ytt."""

import contextlib
import dataclasses
import shlex
import subprocess
import tempfile
from collections import Counter
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click
import yaml

from function import ytt
from function.ytt.coverage import Coverage
from function.ytt.probes import Probes
from tests.cli.authoring import evaluate
from tests.conftest import YTT

ACCEPTED, CAUGHT = "gave the same result", "gave the same error to assert.try_to"
REFUSED, DOCUMENTED = "were refused by both", "were refused by us alone, as documented"
ENDINGS = (ACCEPTED, CAUGHT, REFUSED, DOCUMENTED)
# How the comparisons of the running test ended, which conftest.py checks and reports.
OUTCOMES = Counter()
# The options that choose how the engine builds nodes. None may change an answer.
MODES = {
    "without positions": dict,
    "with positions": lambda: {"keep_positions": True},
    "with coverage": lambda: {"coverage": Coverage()},
    "with probes": lambda: {"probes": Probes()},
}
# Whether `assert_same` tries them all, which conftest.py sets for each test.
EVERY_MODE = ContextVar("every_mode", default=False)


class Answer(NamedTuple):
    output: bytes = b""
    error: str | None = None


@contextlib.contextmanager
def folder_of(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        yield folder


def embedded(folder, args, every_mode=False):
    """Our answer. With `every_mode`, it fails unless each way to run the files gives that one."""
    if not every_mode:
        return _evaluate(folder, args)
    answers = {}
    for mode, options in MODES.items():
        with mock.patch.object(ytt, "compile", _compile_once(options())):
            for run in "first run", "later run":
                answers[f"{mode}, {run}"] = _evaluate(folder, args)
    (_, usual), *others = answers.items()
    for mode, answer in others:
        assert answer == usual, f"{mode}:\n{answer}\nand usually:\n{usual}"
    return usual


def _compile_once(changes):
    """A `ytt.compile` that gives its first program again, with all that the program has kept."""
    programs = []

    def compile_once(files, options):
        if not programs:
            programs.append(ytt.Program(files, dataclasses.replace(options, **changes)))
        return programs[0]

    return compile_once


def _evaluate(folder, args):
    try:
        return Answer(evaluate(args, folder))
    except click.ClickException as error:
        return Answer(error=error.message)


def official(folder, args):
    done = subprocess.run(
        [YTT, *args], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, timeout=20
    )
    return (
        Answer(error=done.stderr.decode(errors="replace"))
        if done.returncode
        else Answer(done.stdout)
    )


def count_probes(output):
    """Counts an array whose items are each the `repr` of what `assert.try_to` gave.

    A probe of statements has an `assert.try_to` of its own, as the first part of its result.
    """
    for text in yaml.load(output, yaml.CSafeLoader):
        failed = not text.endswith(", None)") or text.startswith('("((None, \\"')
        OUTCOMES[CAUGHT if failed else ACCEPTED] += 1


def assert_same(files, args=("-f", "."), may_refuse=(), probes=False):
    """Both print the same bytes, or both refuse. Returns ytt's answer.

    `may_refuse` holds parts of the messages of the refusals that docs/ytt.md lists. With `probes`,
    the output is for `count_probes`.
    """
    args = shlex.split(args) if isinstance(args, str) else list(args)
    with folder_of(files) as folder:
        try:
            ours, theirs = embedded(folder, args, EVERY_MODE.get()), official(folder, args)
        except AssertionError as error:
            error.add_note(_sections({"args": shlex.join(args), **files}))
            raise
    if theirs.error is None and any(part in (ours.error or "") for part in may_refuse):
        OUTCOMES[DOCUMENTED] += 1
        return theirs
    if (ours.output, ours.error is None) != (theirs.output, theirs.error is None):
        shown = {"args": shlex.join(args), **files}
        for name, answer in ("ytt", theirs), ("we", ours):
            shown[f"{name} gave"] = (answer.error or "")[:1500] or answer.output
        raise AssertionError(_sections(shown))
    if probes and theirs.error is None:
        count_probes(theirs.output)
    else:
        OUTCOMES[ACCEPTED if theirs.error is None else REFUSED] += 1
    return theirs


def _sections(contents):
    return "".join(f"\n-- {name} --\n{_text(content)}" for name, content in contents.items())


def _text(content):
    return content.decode(errors="backslashreplace") if isinstance(content, bytes) else content
