"""Seeded and quick by default. DIFFERENTIAL_CASES=N runs N fresh cases of each test."""

import os

import pytest
from hypothesis import HealthCheck, settings

from tests.differential.oracle import OUTCOMES

LONG = int(os.environ.get("DIFFERENTIAL_CASES", "0"))

# Use it as a decorator: a loaded profile would reach the other folders' tests too.
cases = settings(
    max_examples=LONG or 40,
    derandomize=not LONG,
    database=None,
    deadline=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


@pytest.fixture(autouse=True, scope="session")
def _needs_ytt(ytt_binary):
    pass


def pytest_terminal_summary(terminalreporter):
    if OUTCOMES:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in OUTCOMES.most_common())
        terminalreporter.write_line(f"Of {OUTCOMES.total()} generated cases, {counts}.")
