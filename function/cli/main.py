"""The entry point. A subcommand is imported only when it runs, so `eval` never loads gRPC."""

import functools
import gc
import importlib
import sys
from typing import Any

import click

from function import __version__
from function.cli.console import complain, streams, visible, write
from function.errors import UserError
from function.gc_pause import GC_THRESHOLD, no_collection
from function.server.transport import choose_transport

COMMANDS = (
    "init",
    "deps",
    "check",
    "serve",
    "render",
    "simulate",
    "test",
    "plan",
    "pack",
    "migrate",
    "diff",
    "eval",
    "xrd",
    "schema",
    "lsp",
    "completion",
)
HELP_FLAGS = ("-h", "--help")
with_version = click.version_option(__version__, prog_name="function-ytt")


@functools.cache
def _command(name: str) -> click.Command:
    # Modules last as long as the process. Searching them for garbage takes a sixth of a short run.
    with no_collection():
        command: click.Command = importlib.import_module(f"function.cli.{name}").command
        gc.freeze()
    return with_version(command)


class Commands(click.Group):
    """Finds each subcommand that is not in this file as `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (self.commands.get(cmd_name) or _command(cmd_name)) if cmd_name in COMMANDS else None

    def main(self, *args: Any, **options: Any) -> Any:
        with streams():
            return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            complain(error.message)
            ctx.exit(1)
        except click.UsageError as error:
            raise click.UsageError(visible(error.format_message()), error.ctx) from None


@click.group(cls=Commands, context_settings={"help_option_names": HELP_FLAGS})
@with_version
def cli() -> None:
    """Compose Crossplane resources from Carvel ytt templates.

    With no command, this serves: see `function-ytt serve --help` for the flags.
    """


@cli.command(short_help="Serve an editor: errors, completion and rendered values.")
@with_version
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors pass it.
def lsp() -> None:
    """Speak the Language Server Protocol on standard input and output. An editor starts this."""
    from function.lsp.server import serve

    serve()


@cli.command(short_help="Print the script that completes commands in a shell.")
@with_version
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script with which a shell completes function-ytt's commands and flags.

    \b
    In ~/.bashrc:  source <(function-ytt completion bash)
    In ~/.zshrc:   source <(function-ytt completion zsh)
    For fish:      function-ytt completion fish | source
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    write(completer(cli, {}, "function-ytt", "_FUNCTION_YTT_COMPLETE").source())


def main() -> None:
    """Run the command line. Crossplane passes no arguments, so `serve` is the default."""
    args = sys.argv[1:]
    if not args or (args[0].startswith("-") and args[0] not in (*HELP_FLAGS, "--version")):
        args.insert(0, "serve")
    if args[0] == "serve":
        choose_transport()
    else:
        gc.set_threshold(GC_THRESHOLD)
    try:
        cli(args, prog_name="function-ytt")
    finally:
        gc.freeze()  # Python would search all that is left for garbage before it exits.
