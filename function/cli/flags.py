"""The flags and flag types that several commands share."""

from __future__ import annotations

import functools
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import durationpy

from function.memory import DEFAULT_LIMIT
from function.oci.registries import Registries

Decorator = Callable[[Any], Any]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def pairs(_: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """The callback of a repeatable KEY=VALUE flag."""
    result = {}
    for text in given:
        key, equals, value = text.partition("=")
        if not key or not equals:
            raise click.BadParameter(f"expected {flag.metavar}, not {text!r}")
        result[key] = value
    return result


def parsed(parse: Callable[[Any], Any], otherwise: Any = None) -> Callable[..., Any]:
    """The callback of a flag whose value, if it has one, `parse` may refuse with a ValueError."""

    def read(_: click.Context, __: click.Parameter, given: Any) -> Any:
        try:
            return otherwise if given is None else parse(given)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return read


@parsed
def _seconds(text: str) -> float:
    try:
        seconds = float(durationpy.from_str(text).total_seconds())
    except (ValueError, OverflowError):
        seconds = 0
    if not 0 < seconds <= 86400:
        raise ValueError(f"expected a duration such as 30s or 2m, up to 24h, not {text!r}")
    return seconds


def _size(text: str) -> int:
    from function.server.settings import render_memory  # `eval` has no other use for protobuf.

    try:
        return render_memory(text)
    except ValueError:
        raise ValueError(f"expected a size such as 1Gi, from 64Mi, not {text!r}") from None


@parsed
def program(name: str) -> str:
    """The callback of a flag that names a program, by path or on PATH."""
    if not (path := shutil.which(name)):
        raise ValueError(f"{name} is not an executable program")
    return str(Path(path).absolute())


registries = click.option(
    "--registries",
    metavar="HOST[/PREFIX],...",
    callback=parsed(Registries.parse, Registries()),
    help="Reach only these registries, as the server does.  [default: any]",
)
timeout = click.option(
    "--timeout",
    default="8s",
    show_default=True,
    metavar="DURATION",
    callback=_seconds,
    help="How long one call of the function may take.",
)
render_memory = click.option(
    "--render-memory",
    "memory_limit",
    metavar="SIZE",
    callback=parsed(_size, DEFAULT_LIMIT),
    help=f"How much memory one render may take.  [default: {DEFAULT_LIMIT // 2**20}Mi]",
)
ytt_binary = click.option(
    "--ytt-binary",
    metavar="PATH",
    callback=program,
    help="Render with this official ytt in place of the embedded engine.",
)


def together(*decorators: Decorator) -> Decorator:
    """One decorator for several flags, which the help lists in this order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def pairs_flag(name: str, metavar: str, help: str) -> Decorator:
    return click.option(name, metavar=metavar, multiple=True, callback=pairs, help=help)


def _cores() -> int:
    from function.server.settings import cpu_quota  # Most commands need nothing of the server.

    return cpu_quota()


jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 256),
    default=_cores,
    metavar="N",
    help="How many processes to use.  [default: one for each core]",
)
