import gc
from pathlib import Path

import pytest

YTT = Path(__file__).parent.parent / ".tools/bin/ytt"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "ytt_binary" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # Each full collection would walk all the modules and test items again.


@pytest.fixture(scope="session")
def ytt_binary():
    """The official ytt, which `make conformance` installs."""
    if not YTT.exists():
        pytest.skip("the official ytt is not installed; run `make conformance`")
    return YTT
