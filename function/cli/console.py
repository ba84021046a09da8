"""What the commands say to a person: errors and notices, in colour only on a terminal."""

from __future__ import annotations

import os
from typing import IO, Any

import click


def say(text: str, *, err: bool = False) -> None:
    """Print a line. click drops its styles when the stream is not a terminal."""
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def notice(text: str) -> None:
    """Print a remark on standard error, which keeps standard output a YAML stream."""
    say(click.style(text, fg="yellow"), err=True)


class CommandError(click.ClickException):
    """A mistake in a file or a flag. Its text says where, and what to do. The exit status is 1."""

    def show(self, file: IO[Any] | None = None) -> None:
        say(f"{click.style('Error:', fg='red', bold=True)} {self.message}", err=True)
