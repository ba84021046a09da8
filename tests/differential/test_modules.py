import platform

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.differential.conftest import cases
from tests.ytt.modules import calls
from tests.ytt.modules.compare import assert_same_calls

GENERATORS = [
    calls.base64,
    calls.ip,
    calls.json_decode,
    calls.json_encode,
    calls.maths,
    calls.misuse,
    calls.regexp,
    calls.toml_decode,
    calls.toml_encode,
    calls.url,
]


@pytest.mark.parametrize("generate", GENERATORS)
@cases
@given(st.randoms(use_true_random=True))
def test_a_module_gives_ytts_result_or_ytts_error(generate, random):
    if generate is calls.maths and platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("ytt's own math rounds differently on other processors")
    assert_same_calls(generate, random)
