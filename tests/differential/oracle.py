"""Runs the same files through the embedded engine and the official ytt."""

import contextlib
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click
import yaml

from function.cli.eval import evaluate
from tests.conftest import YTT

ACCEPTED, CAUGHT = "gave the same result", "gave the same error to assert.try_to"
REFUSED, DOCUMENTED = "were refused by both", "were refused by us alone, as documented"
ENDINGS = (ACCEPTED, CAUGHT, REFUSED, DOCUMENTED)
# How the comparisons of the running test ended, which conftest.py checks and reports.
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
        ours, theirs = embedded(folder, args), official(folder, args)
    if theirs.error is None and any(part in (ours.error or "") for part in may_refuse):
        OUTCOMES[DOCUMENTED] += 1
        return theirs
    if (ours.output, ours.error is None) != (theirs.output, theirs.error is None):
        shown = {"args": shlex.join(args), **files}
        for name, answer in ("ytt", theirs), ("we", ours):
            shown[f"{name} gave"] = (answer.error or "")[:1500] or answer.output
        raise AssertionError("".join(f"\n-- {name} --\n{_text(v)}" for name, v in shown.items()))
    if probes and theirs.error is None:
        count_probes(theirs.output)
    else:
        OUTCOMES[ACCEPTED if theirs.error is None else REFUSED] += 1
    return theirs


def _text(content):
    return content.decode(errors="backslashreplace") if isinstance(content, bytes) else content
