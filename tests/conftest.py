from pathlib import Path

import pytest

YTT = Path(__file__).parent.parent / ".tools/bin/ytt"


@pytest.fixture(scope="session")
def ytt_binary():
    """The official ytt, which `make conformance` installs."""
    if not YTT.exists():
        pytest.skip("the official ytt is not installed; run `make conformance`")
    return YTT
