"""RunFunction: admit a call, have the pool answer it, and record what happened."""

from __future__ import annotations

import asyncio
import time
from typing import Any

import grpc
import token_bucket
from crossplane.function import logging

from function.server.channel import Report
from function.server.metrics import Metrics
from function.server.origin import peek
from function.server.pool import Pool
from function.server.settings import Settings

# These answer with a gRPC error, since Crossplane may cache a Fatal result.
REFUSED = ("overloaded", "rate_limited")


def _unanswered(request: bytes, outcome: str, message: str) -> Report:
    origin = peek(request)
    return Report(outcome, origin.xr, origin.tag, message)


class Service:
    def __init__(self, settings: Settings, pool: Pool, metrics: Metrics) -> None:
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

    async def run_function(
        self, request: bytes, context: grpc.aio.ServicerContext[Any, Any]
    ) -> bytes:
        """Messages stay bytes here. Only a worker parses them, within its limits."""
        start = time.perf_counter()
        if self._limiter and not self._limiter.consume("calls"):
            response, report = b"", _unanswered(request, "rate_limited", self._rate_message)
        else:
            try:
                response, report = await self._pool.run(request)
            except asyncio.CancelledError:
                report = _unanswered(request, "cancelled", "the caller gave up")
                self._record(report, time.perf_counter() - start)
                raise
        # Scheduled, so that the response leaves first.
        self._loop.call_soon(self._record, report, time.perf_counter() - start)
        if report.outcome in REFUSED:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, report.message)
        return response

    def _record(self, report: Report, seconds: float) -> None:
        self._metrics.count(report, seconds)
        for text in report.prints:
            self._log.debug("Template printed", xr=report.xr, tag=report.tag, text=text)
        fields = {
            "xr": report.xr,
            "tag": report.tag,
            "outcome": report.outcome,
            "seconds": round(seconds, 6),
        }
        if report.message:
            self._log.warning("Call failed", **fields, error=report.message)
        else:
            self._log.info("Call answered", **fields)
