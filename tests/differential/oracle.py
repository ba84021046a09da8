"""Runs the same files through the embedded engine and the official ytt."""

import contextlib
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click

from function.cli.eval import evaluate
from tests.conftest import YTT

# How the comparisons ended, which conftest.py reports.
OUTCOMES = Counter()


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


def embedded(folder, args):
    try:
        return Answer(evaluate(args, folder))
    except click.ClickException as error:
        return Answer(error=error.message)


def official(folder, args):
    done = subprocess.run(
        [YTT, *args], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, timeout=60
    )
    return (
        Answer(error=done.stderr.decode(errors="replace"))
        if done.returncode
        else Answer(done.stdout)
    )


def assert_same(files, args=("-f", "."), may_refuse=()):
    """Both print the same bytes, or both refuse. Returns ytt's answer.

    `may_refuse` holds parts of the messages of the refusals that docs/ytt.md lists.
    """
    args = shlex.split(args) if isinstance(args, str) else list(args)
    with folder_of(files) as folder:
        ours, theirs = embedded(folder, args), official(folder, args)
    if theirs.error is None and any(part in (ours.error or "") for part in may_refuse):
        OUTCOMES["refused by us alone, as documented"] += 1
        return theirs
    if (ours.output, ours.error is None) != (theirs.output, theirs.error is None):
        shown = {"args": shlex.join(args), **files}
        for name, answer in ("ytt", theirs), ("we", ours):
            shown[f"{name} gave"] = (answer.error or "")[:1500] or answer.output
        raise AssertionError("".join(f"\n-- {name} --\n{_text(v)}" for name, v in shown.items()))
    OUTCOMES["gave the same output" if theirs.error is None else "were refused by both"] += 1
    return theirs


def _text(content):
    return content.decode(errors="backslashreplace") if isinstance(content, bytes) else content
