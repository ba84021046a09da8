"""Runs a case of either version. A mistake in one fails that case alone."""

from __future__ import annotations

import time
from pathlib import Path

from function.errors import UserError
from function.testing import cases, rendered, simulated
from function.testing.running import Settings
from function.testing.verdict import Verdict


def run_case(path: Path, settings: Settings) -> Verdict:
    verdict, started = Verdict(path), time.monotonic()
    try:
        case = cases.load(path)
        judge = simulated.judge if case.header.is_beta else rendered.judge
        judge(case, settings, verdict)
    except UserError as error:
        verdict.fail(error.message)
    verdict.seconds = time.monotonic() - started
    return verdict
