"""The Prometheus metrics."""

from __future__ import annotations

from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from function.compose.outcome import Label, Outcome

RESTART_REASONS = ("timeout", "memory", "crash", "cancelled", "interrupted")
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    """Every series exists from the start, so that `rate()` sees its first event."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        calls = Counter("function_ytt_calls", "Calls, by outcome.", ["outcome"], registry=registry)
        self._calls = {label: calls.labels(label) for label in get_args(Label)}
        self._duration = Histogram(
            "function_ytt_call_duration_seconds",
            "The time from a call's arrival to its answer.",
            buckets=SECONDS,
            registry=registry,
        )
        cache = Counter(
            "function_ytt_compile_cache",
            "Look-ups of compiled templates, by result.",
            ["result"],
            registry=registry,
        )
        self._cache = {True: cache.labels("hit"), False: cache.labels("miss")}
        self.queue_depth = Gauge(
            "function_ytt_queue_depth", "Calls that wait for a worker.", registry=registry
        )
        self.workers = Gauge(
            "function_ytt_workers", "Worker processes, by state.", ["state"], registry=registry
        )
        self.restarts = Counter(
            "function_ytt_worker_restarts",
            "Worker processes replaced, by reason.",
            ["reason"],
            registry=registry,
        )
        for reason in RESTART_REASONS:
            self.restarts.labels(reason)
        self.dropped_lines = Counter(
            "function_ytt_log_lines_dropped",
            "Log lines that were dropped because nothing read them.",
            registry=registry,
        )

    def count(self, outcome: Outcome, seconds: float) -> None:
        self._calls[outcome.label].inc()
        self._duration.observe(seconds)
        if outcome.was_cached is not None:
            self._cache[outcome.was_cached].inc()
