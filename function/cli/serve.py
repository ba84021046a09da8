"""`function-ytt serve`: the flags. Their values are checked by `Settings`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import click
from crossplane.function import cli as sdk

from function.errors import UserError
from function.server.app import serve
from function.server.settings import Settings

# An XR's request holds every resource that it composes, twice if an earlier step made them.
MAX_RECV_MESSAGE_MB = 32


class OneLineErrors(click.Command):
    """A pod's log shows a mistyped flag best without the usage text around it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from None


def flag(
    name: str, metavar: str, text: str, default: str | None = None, **more: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        f"--{name}",
        metavar=metavar,
        help=text,
        default=default,
        show_default=True,
        envvar="FUNCTION_YTT_" + name.upper().replace("-", "_"),
        **more,
    )


@click.command(
    "serve",
    cls=OneLineErrors,
    context_settings={"default_map": {"max_recv_message_size": MAX_RECV_MESSAGE_MB}},
    epilog="Each flag from --workers on is also a variable, such as FUNCTION_YTT_RENDER_TIMEOUT.",
)
@sdk.standard_options
@flag("workers", "N", "Renders at once.  [default: the CPU quota, at most 4]")
@flag("render-timeout", "DURATION", "The time limit of one render.", "8s")
@flag("render-memory", "SIZE", "The memory limit of one worker.", "512Mi")
@flag("rate-limit-mode", "disabled|bucket", "Whether a token bucket limits calls.", "disabled")
@flag("rate-limit-qps", "N", "Calls a second, in bucket mode.", "5")
@flag("rate-limit-bucket-size", "N", "The largest burst of calls, in bucket mode.", "100")
@flag(
    "max-connection-age",
    "DURATION|never",
    "When to have Crossplane connect again, which is how it finds new replicas.",
    "1m",
)
@flag("ttl", "DURATION|never", "When Crossplane should call again, unless the input says.", "60s")
@flag("mode", "composition|operation|both", "The requests to serve.", "both")
@flag("target-namespaces", "A,B", "Serve only XRs in these namespaces.  [default: all]")
@flag(
    "template-root",
    "FOLDER",
    "Read templates only from under here. Repeatable.  [default: anywhere]",
    multiple=True,
    type=click.Path(readable=False),
)
@flag(
    "registries",
    "HOST[/PREFIX],...",
    "Fetch templates only from here. http://HOST allows plain HTTP.  [default: none]",
)
@flag(
    "metrics-address",
    "HOST:PORT",
    "Where to serve Prometheus metrics; empty for none.  [default: port 8080 of --address's host]",
)
@flag("overrides", "FILE", "The operator's overrides of data values.")
@flag("ytt-binary", "PATH", "Render with this ytt program, not the embedded engine.")
def command(**flags: Any) -> None:
    """Serve the function over gRPC. This is the default command."""
    if flags["metrics_address"] is None:
        # click takes an empty variable for an unset one, but here empty means "none".
        flags["metrics_address"] = os.environ.get("FUNCTION_YTT_METRICS_ADDRESS")
    try:
        serve(Settings.from_flags(flags))
    except UserError as error:
        raise UserError(" ".join(str(error).split())) from None
