"""Problems as `check` and `test` print them for GitHub and for scripts."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from function.cli import console
from function.errors import Problem

output_flag = click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    show_default=True,
    help="github adds annotations for a pull request's lines to the text.",
)

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(problems: Iterable[Problem], level: str = "error") -> None:
    """GitHub knows a file by its path from the repository's root."""
    here = Path.cwd()
    roots = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    root = next(roots, os.environ.get("GITHUB_WORKSPACE") or here)
    for each in problems:
        title = each.name if level == "error" else "not checked"
        given = {"file": os.path.relpath(each.file, root), "line": each.line, "title": title}
        properties = ",".join(
            f"{name}={console.visible(str(value)).translate(_IN_PROPERTY)}"
            for name, value in given.items()
            if value
        )
        message = console.visible(each.message).translate(_IN_MESSAGE)
        console.write(f"::{level} {properties}::{message}\n")


def as_data(problem: Problem) -> dict[str, Any]:
    return problem._asdict() | {"line": problem.line or None}


def print_json(data: dict[str, Any]) -> None:
    console.report(json.dumps(data, indent=2) + "\n")
