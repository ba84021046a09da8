"""What every part of the benchmark shares: its settings, fair timing, tables and verdicts."""

import statistics
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from benchmarks import scenarios
from benchmarks.contenders import CALLERS

ROUNDS = 10


@dataclass
class Run:
    ytt: str
    go: str | None
    workloads: list[scenarios.Workload]
    source: str
    seconds: float
    starts: int
    verdicts: list[list[str]]
    stolen: float = 0
    baseline: str | None = None

    @contextmanager
    def measuring(self):
        """Notes the share of the CPU time wanted that a virtual machine's host gave to others."""
        before = psutil.cpu_times()
        yield
        spent = {k: v - getattr(before, k) for k, v in psutil.cpu_times()._asdict().items()}
        wanted = sum(spent.values()) - spent["idle"] - spent.get("iowait", 0)
        self.stolen = spent.get("steal", 0) / wanted

    def judge(self, what, value, unit, *, at_least=None, under=None):
        holds = value >= at_least if under is None else value <= under
        target = f"at least {at_least}{unit}" if under is None else f"at most {under}{unit}"
        verdict = "yes" if holds else "NO"
        self.verdicts.append(
            [what, f"{figure(value)}{unit}", target, verdict, f"{self.stolen:.0%}"]
        )

    def expected(self, workload):
        return scenarios.composed(workload.ytt_output(self.ytt))


def figure(value):
    if isinstance(value, float):
        return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"
    return "" if value is None else str(value)


def table(title, head, rows):
    rows = [head, *([figure(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print(f"| {' | '.join(cells)} |", flush=True)


@dataclass
class Latency:
    """In milliseconds."""

    p50: float
    p99: float
    cpu: float
    calls: int


def latencies(field, seconds):
    """The contenders take turns, so that a change in the machine's load touches all alike."""
    for contender in field.values():
        contender.one_by_one(seconds / ROUNDS)
    cpu = {name: contender.cpu_seconds() for name, contender in field.items()}
    times = {name: [] for name in field}
    for _ in range(ROUNDS):
        for name, contender in field.items():
            times[name] += contender.one_by_one(seconds / ROUNDS)
    return {
        name: Latency(
            1000 * statistics.median(each),
            1000 * statistics.quantiles(each, n=100, method="inclusive")[98],
            1000 * (field[name].cpu_seconds() - cpu[name]) / len(each),
            len(each),
        )
        for name, each in times.items()
    }


def throughputs(field, latency, seconds):
    """Calls a second: the median of three turns."""
    rates = {name: [] for name in field}
    for _ in range(3):
        for name, contender in field.items():
            calls = min(4000, max(2 * CALLERS, int(1000 * seconds / 3 / latency[name].p50)))
            rates[name].append(calls / contender.all_at_once(calls))
    return {name: statistics.median(each) for name, each in rates.items()}
