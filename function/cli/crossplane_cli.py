"""What lets a command line of `crossplane render` 2.5 work here."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from function.cli import flags
from function.cli.console import notice
from function.errors import UserError
from function.local.compositions import COMPOSITIONS, OPERATIONS
from function.manifests.reader import parse_value, read_objects

# The flags that are about its own machinery.
_IN_PROCESS = "Crossplane's part is played in this process"
_IGNORED = {
    ("--crossplane-version",): _IN_PROCESS,
    ("--crossplane-image",): _IN_PROCESS,
    ("--crossplane-binary",): _IN_PROCESS,
    ("--crossplane-docker-network",): _IN_PROCESS,
    ("-a", "--function-annotations"): "name a running function with --function NAME=HOST:PORT",
    ("--cache-dir",): "no package is pulled",
    ("--max-concurrency",): "no function is built",
    ("-f", "--project-file"): "no function is built",
    ("--config",): "the Crossplane CLI's settings do not apply",
    ("--verbose",): "there is no log; --explain-values shows where values come from",
}


def _ignored_flag(names: tuple[str, ...], reason: str) -> flags.Decorator:
    def tell(_: click.Context, __: click.Parameter, value: Any) -> None:
        if value:
            notice(f"Ignored {names[-1]}: {reason}.")

    kind: dict[str, Any] = {"is_flag": True} if "--verbose" in names else {"multiple": True}
    return click.option(*names, hidden=True, expose_value=False, callback=tell, **kind)


ignored_flags = flags.together(*(_ignored_flag(*each) for each in _IGNORED.items()))


def paths(context: click.Context, flag: click.Parameter, given: Sequence[str]) -> list[Any]:
    """`crossplane render` also takes several paths with commas between them."""
    split = [p for text in given for p in ([text] if os.path.exists(text) else text.split(","))]
    return [flags.FILE_OR_FOLDER.convert(path, flag, context) for path in split]


def context_flag(name: str, metavar: str, help: str) -> flags.Decorator:
    def read(context: click.Context, flag: click.Parameter, given: Sequence[str]) -> dict[str, str]:
        pairs = [pair for text in given for pair in _split(text, metavar.endswith("FILE"))]
        return flags.pairs(context, flag, tuple(pairs))

    return click.option(name, metavar=metavar, multiple=True, callback=read, help=help)


def _split(text: str, of_files: bool) -> list[str]:
    """`crossplane render` takes `a=x;b=y`. That is one pair here, if it makes sense as one."""
    pairs = [pair.replace("\\;", ";") for pair in re.split(r"(?<!\\);(?=[\w./-]+=)", text)]
    key, _, value = text.partition("=")
    if len(pairs) == 1 or (of_files and os.path.exists(value)):
        return [text]
    if of_files:
        return pairs
    try:
        whole = parse_value(os.fsencode(value), key)
    except UserError:
        return pairs
    if whole == value:
        notice(f"The context value {key} is one string; repeat the flag to give several values.")
    return [text]


class RenderCommand(click.Command):
    """Takes the Crossplane CLI's spellings that click has no setting for."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = [
            re.sub(r"^(--include-[a-z-]+)=true$", r"\1", arg)
            for arg in args
            if not re.fullmatch("--include-[a-z-]+=false", arg)
        ]
        # In `crossplane operation render`, -o takes no value, and means what -x does here.
        bundles = [arg for arg in args if re.fullmatch("-[rc]*o[rc]*", arg)]
        if bundles and _are_for_an_operation(args):
            args = [arg.replace("o", "x") if arg in bundles else arg for arg in args]
        return super().parse_args(ctx, args)


def _are_for_an_operation(args: Sequence[str]) -> bool:
    """Whether the files hold an Operation and no Composition."""
    kinds = set()
    for file in [arg for arg in args if os.path.isfile(arg)]:
        with suppress(UserError):
            kinds |= {found["kind"] for found in read_objects(Path(file))}
        if not kinds.isdisjoint(COMPOSITIONS):
            return False
    return not kinds.isdisjoint(OPERATIONS)
