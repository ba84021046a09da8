"""RunFunction: admit a call, have the pool answer it, and record what happened."""

from __future__ import annotations

import asyncio
import math
import time
from typing import Any

import grpc
import token_bucket
from crossplane.function import logging

from function.compose import Outcome
from function.compose.artifacts import Fetched
from function.oci.registries import Registries
from function.server.artifacts import Artifacts
from function.server.intake import Intake
from function.server.metrics import Metrics
from function.server.origin import read_origin
from function.server.pool import QUEUE_FULL, Pool
from function.server.settings import Settings

# These answer with a gRPC error, since Crossplane may cache a Fatal result.
REFUSED = ("overloaded", "rate_limited")
NO_REQUEST = "the request did not arrive whole, or is larger than --max-recv-message-size"


class Service:
    def __init__(self, settings: Settings, pool: Pool, metrics: Metrics) -> None:
        self._intake = Intake()
        registries = Registries.parse(settings.registries)
        self._artifacts = Artifacts(registries, patience=settings.render_timeout / 2)
        self._pool = pool
        self._metrics = metrics
        self._log = logging.get_logger().bind()
        self._loop = asyncio.get_running_loop()
        self._rate_message = (
            f"the function's rate limit of {settings.rate_limit_qps:g} calls a second is reached "
            "(--rate-limit-qps)"
        )
        self._limiter = None
        if settings.rate_limit_mode == "bucket":
            self._limiter = token_bucket.Limiter(
                settings.rate_limit_qps,
                settings.rate_limit_bucket_size,
                token_bucket.MemoryStorage(),
            )

    async def run_function(self, _: Any, context: grpc.aio.ServicerContext[Any, Any]) -> bytes:
        """Messages stay bytes here. Only a worker parses them, within its limits."""
        start = time.perf_counter()
        request: bytes | None = None
        try:
            if self._intake.is_full:
                outcome = Outcome(b"", "overloaded", message=QUEUE_FULL)
            elif (request := await self._intake.read(context)) is None:
                context.set_code(grpc.StatusCode.INVALID_ARGUMENT)
                outcome = Outcome(b"", "cancelled", message=NO_REQUEST)
            elif self._limiter and not self._limiter.consume("calls"):
                outcome = read_origin(request).outcome("rate_limited", self._rate_message)
            else:
                outcome = await self._run(request, context)
        except asyncio.CancelledError:
            outcome = read_origin(request or b"").outcome("cancelled", "the caller gave up")
            self._record(outcome, time.perf_counter() - start)
            raise
        # Scheduled, so that the response leaves first.
        self._loop.call_soon(self._record, outcome, time.perf_counter() - start)
        if outcome.label in REFUSED:
            # The exception of `abort` would keep the request until the next garbage collection.
            context.set_code(grpc.StatusCode.RESOURCE_EXHAUSTED)
            context.set_details(outcome.message)
        return outcome.response

    async def _run(self, request: bytes, context: grpc.aio.ServicerContext[Any, Any]) -> Outcome:
        """The next worker may lack an artifact that the first one had, so this can go round."""
        fetched: Fetched = {}
        while (outcome := await self._pool.run(request, fetched)).wanted:
            left = context.time_remaining()
            seconds = math.inf if left is None else left / 2
            fetched = {**fetched, **await self._artifacts.fetch(outcome.wanted, request, seconds)}
        return outcome

    def _record(self, outcome: Outcome, seconds: float) -> None:
        self._metrics.count(outcome, seconds)
        for text in outcome.prints:
            self._log.debug("Template printed", xr=outcome.xr, tag=outcome.tag, text=text)
        fields = {
            "xr": outcome.xr,
            "composition": outcome.composition,
            "templates": outcome.templates,
            "tag": outcome.tag,
            "outcome": outcome.label,
            "seconds": round(seconds, 6),
        }
        if outcome.artifact:
            fields["artifact"] = outcome.artifact
        if outcome.warning:
            self._log.warning("Compile cache too small", detail=outcome.warning)
        if outcome.message:
            self._log.warning("Call failed", **fields, error=outcome.message)
        else:
            self._log.info("Call answered", **fields)
