"""Where a step's request goes: to the function in this process, or to a running server."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import signal
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from function import compose, memory
from function.compose import Config, Inspection, Outcome, Override, Workspace
from function.compose.artifacts import Fetched
from function.compose.config import POD, Mounts, Schemas
from function.errors import UserError
from function.local import artifacts
from function.local.pipeline import Functions, Inspected, Runner
from function.oci.registries import Registries

_METHOD = "/apiextensions.fn.proto.{}.FunctionRunnerService/RunFunction"
_TRACE, _ANY_REGISTRY = Inspection(trace=True), Registries()


def read_overrides(path: Path | None, environ: Mapping[str, str]) -> tuple[Override, ...]:
    return compose.load_overrides(str(path), environ) if path else ()


def mounts(folders: Mapping[str, str], base: Path) -> Mounts:
    """The local folders are relative to `base`."""
    for mounted, folder in folders.items():
        if not (base / folder).is_dir():
            raise UserError(f"cannot mount {base / folder} at {mounted}: it is not a folder")
    return tuple((mounted, str(base / folder)) for mounted, folder in folders.items())


@contextlib.contextmanager
def functions(
    config: Config,
    timeout: float,
    addresses: Mapping[str, str] | None = None,
    *,
    workspace: Workspace = POD,
    asked: Inspection = _TRACE,
    registries: Registries = _ANY_REGISTRY,
    memory_limit: int = memory.DEFAULT_LIMIT,
    stand_ins: bool = False,
    server: str | None = None,
) -> Iterator[Functions]:
    """`addresses` has running functions by name. With `server`, that one answers the ytt steps."""
    with contextlib.ExitStack() as stack:
        called = {
            name: stack.enter_context(
                remote(address, timeout, f"start {name} there with --insecure")
            )
            for name, address in (addresses or {}).items()
        }
        local = functools.partial(_local, timeout, memory_limit, registries)
        tracer = local(dataclasses.replace(config, ytt_binary=None), workspace)
        unguarded = local(Config(), Workspace(guards=False)) if stand_ins else None
        mounts = workspace.mounts
        if server:
            advice = f"start it with: function-ytt --insecure --address {server}"
            ytt = stack.enter_context(remote(server, timeout, advice))
            yield Functions(lambda request, _: ytt(request), asked, called, unguarded, tracer)
        elif config.ytt_binary:
            yield Functions(local(config, workspace), asked, called, unguarded, tracer, mounts)
        else:
            yield Functions(tracer, asked, called, unguarded, None, mounts)


class _Expired(BaseException):
    """Not an Exception, so that neither a template nor `compose` can catch it."""


def _expire(*_: Any) -> None:
    raise _Expired


class _Unreadable(BaseException):
    """Carries a mistake in the user's schemas past `compose`, which would take it for a bug."""


@functools.lru_cache(maxsize=1)
class _Unlimited:
    """Schemas are read when a render first needs them, but on neither its time nor its memory."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas

    def __getattr__(self, name: str) -> Any:
        @functools.cache
        def call(*arguments: str) -> Any:
            left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
            try:
                with memory.exempt():
                    return getattr(self._schemas, name)(*arguments)
            except UserError as error:
                raise _Unreadable(error) from None
            finally:
                signal.setitimer(signal.ITIMER_REAL, left)

        setattr(self, name, call)
        return call


def _local(
    timeout: float, memory_limit: int, registries: Registries, config: Config, workspace: Workspace
) -> Inspected:
    """The code that serves Crossplane, without its server. Call it from the main thread."""

    @functools.cache
    def composer() -> compose.Composer:
        return compose.Composer(config, dataclasses.replace(workspace, ytt_timeout=timeout))

    def run(request: bytes, asked: Inspection) -> Outcome:
        """Fetching has a time limit of its own."""
        fetched: Fetched = {}
        asked = dataclasses.replace(asked, schemas=asked.schemas and _Unlimited(asked.schemas))
        while (outcome := run_with(request, fetched, asked)).wanted:
            fetched = {**fetched, **artifacts.fetch(outcome.wanted, request, registries)}
        return outcome

    def run_with(request: bytes, fetched: Fetched, asked: Inspection) -> Outcome:
        answer = composer().run
        handler = signal.signal(signal.SIGALRM, _expire)
        try:
            signal.setitimer(signal.ITIMER_REAL, timeout)
            try:
                with memory.limited(memory_limit):
                    return answer(request, fetched, asked)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _Unreadable as carrier:
            raise carrier.args[0] from None
        except _Expired:
            message = f"the render took more than {timeout:g}s; look for an endless loop"
            message += ", or raise --timeout"
        except memory.OutOfMemory as error:
            message = error.message
        finally:
            signal.signal(signal.SIGALRM, handler)
        return Outcome(compose.fatal_response(request, message), "fatal", message=message)

    return run


@contextlib.contextmanager
def remote(address: str, timeout: float, advice: str) -> Iterator[Runner]:
    """A server that was started with --insecure. Like Crossplane, it falls back to v1beta1."""
    import grpc  # Slow to import, and only needed here.

    with grpc.insecure_channel(address) as channel:

        def run(request: bytes, version: str = "v1") -> Outcome:
            call: grpc.UnaryUnaryMultiCallable[bytes, bytes]
            call = channel.unary_unary(_METHOD.format(version))
            try:
                return Outcome(call(request, timeout=timeout), "success")
            except grpc.RpcError as error:
                if error.code() is grpc.StatusCode.UNIMPLEMENTED and version == "v1":
                    return run(request, "v1beta1")
                message = f"the call to {address} failed: {error.code().name}: {error.details()}"
                if error.code() is grpc.StatusCode.UNAVAILABLE:
                    message += f"\nhint: {advice}"
                raise UserError(message) from None

        yield run
