"""`function-ytt init`: make a folder a project."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from function import project
from function.cli import outputs
from function.cli.console import notice, say
from function.project import starting
from function.wording import count


@click.command("init", short_help="Make a repository a project, or start a new API.")
@click.argument("folder", metavar="[DIR]", type=click.Path(file_okay=False), default=".")
def command(folder: str) -> None:
    """Write function-ytt.yaml for the repository in DIR, or in the current folder.

    In a folder with no manifests, also write a small API with a test. Nothing is overwritten.
    """
    root = Path(os.path.relpath(folder))
    files, notices = starting.start(root)
    outputs.create(files)
    for path in files:
        say(f"Wrote {path}")
    for line in notices:
        notice(line)
    made = project.find(root)
    assert made
    found = made.contents
    samples = sum(map(made.apis.knows, found.samples))
    say(
        f"The project has {count(len(found.compositions), 'Composition')},"
        f" {count(len(found.xrds), 'XRD')}, {count(samples, 'sample XR')} and"
        f" {count(len(found.cases), 'case')}."
    )
    steps = [f"cd {shlex.quote(str(root))}"] * (root != Path())
    steps += ["function-ytt deps"] * bool(made.dependencies)
    say(f"Next: {' && '.join([*steps, 'function-ytt check'])}")
