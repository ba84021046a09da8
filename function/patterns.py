"""Regular expressions as Go reads them, and so as ytt, Kubernetes and Crossplane do."""

from typing import Any

import re2

PatternError = re2.error


def compile_pattern(pattern: str | bytes, capture: bool = True) -> Any:
    """Raises `PatternError`, which RE2 would otherwise also print."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = not capture
    return re2.compile(pattern, options)
