import pytest

from tests.differential.conftest import generated
from tests.ytt.modules import calls
from tests.ytt.modules.compare import assert_same_calls

# The least share of each generator's calls that must succeed. The rest compare errors.
GENERATORS = {
    calls.base64: 0.25,
    calls.ip: 0.35,
    calls.json_decode: 0.3,
    calls.json_encode: 0.9,
    calls.maths: 0.9,
    calls.misuse: 0.1,
    calls.regexp: 0.55,
    calls.toml_decode: 0.55,
    calls.toml_encode: 0.75,
    calls.url: 0.55,
}


@pytest.mark.parametrize("generate", GENERATORS)
@generated("module calls", accepted=GENERATORS)
def test_a_module_gives_ytts_result_or_ytts_error(generate, random):
    assert_same_calls(generate, random)
