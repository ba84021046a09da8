"""Where a step's request goes: to the function in this process, or to a running server."""

from __future__ import annotations

import _thread
import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from function import compose
from function.cli.console import CommandError
from function.cli.pipeline import Runner
from function.compose import Config, Outcome, Override

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"


def read_overrides(path: Path | None, environ: Mapping[str, str]) -> tuple[Override, ...]:
    try:
        return compose.load_overrides(str(path), environ) if path else ()
    except compose.ComposeError as error:
        raise CommandError(str(error)) from None


def mounts(folders: Mapping[str, str], base: Path) -> tuple[tuple[str, str], ...]:
    """Pairs for `Config.mounts`, from local folders that are relative to `base`."""
    for mounted, folder in folders.items():
        if not (base / folder).is_dir():
            raise CommandError(f"cannot mount {base / folder} at {mounted}: it is not a folder")
    return tuple((mounted, str(base / folder)) for mounted, folder in folders.items())


def local(config: Config, timeout: float) -> Runner:
    """The code that serves Crossplane, without its server. Call it from the main thread."""
    composer = compose.Composer(dataclasses.replace(config, ytt_timeout=timeout))

    def run(request: bytes) -> Outcome:
        expired = threading.Event()

        def interrupt() -> None:
            expired.set()
            _thread.interrupt_main()

        timer = threading.Timer(timeout, interrupt)
        try:
            timer.start()
            try:
                return composer.run(request)
            finally:
                timer.cancel()
                timer.join()
        except KeyboardInterrupt:
            if not expired.is_set():
                raise
            message = f"the render took more than {timeout:g}s; look for an endless loop"
            message += ", or raise --timeout"
        except MemoryError:
            message = "the render ran out of memory; look for a value that grows without end"
        return Outcome(compose.fatal_response(request, message), "fatal", message=message)

    return run


@contextlib.contextmanager
def remote(address: str, timeout: float) -> Iterator[Runner]:
    """A server that was started with --insecure."""
    import grpc  # Slow to import, and only needed here.

    with grpc.insecure_channel(address) as channel:
        call: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(METHOD)

        def run(request: bytes) -> Outcome:
            try:
                return Outcome(call(request, timeout=timeout), "success")
            except grpc.RpcError as error:
                message = f"the call to {address} failed: {error.code().name}: {error.details()}"
                if error.code() is grpc.StatusCode.UNAVAILABLE:
                    message += f"\nhint: start it with: function-ytt --insecure --address {address}"
                raise CommandError(message) from None

        yield run
