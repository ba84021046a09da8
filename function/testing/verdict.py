"""What came of one case."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from function.testing.diff import Line, Piece


@dataclass
class Verdict:
    path: Path

    reasons: list[Line] = field(default_factory=list)
    """Why it failed, if it did."""

    remarks: list[str] = field(default_factory=list)
    """What its templates printed, and the notices about steps that did not run as they would."""

    was_updated: bool = False
    seconds: float = 0

    @property
    def label(self) -> Literal["PASS", "FAIL", "UPDATED"]:
        return "FAIL" if self.reasons else "UPDATED" if self.was_updated else "PASS"

    def fail(self, reason: str) -> None:
        self.reasons.append([Piece(reason)])
