import pytest


def every_fourth(*cases):
    """For cases that each run a whole project. `make test` leaves the others to `make test-all`."""
    slow = pytest.mark.slow
    return [pytest.param(*case, marks=[slow] * bool(at % 4)) for at, case in enumerate(cases)]
