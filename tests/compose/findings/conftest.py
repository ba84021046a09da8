import pytest

from tests.compose.findings.checking import CATALOG


@pytest.fixture(scope="module")
def find(embedded):
    """The function as the commands run it when they are given no schema."""
    return embedded.configured(findings=True)


@pytest.fixture(scope="module")
def check(embedded):
    """The same with schemas."""
    return embedded.configured(findings=True, schemas=CATALOG)
