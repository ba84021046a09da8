"""The translation does what the real function did."""

import pytest

from function.compose import Composer, Config, Workspace
from tests.patches.calling import composed, exactly, translation
from tests.patches.cases import CASES


@pytest.mark.parametrize(
    "setting", [{"is_last": True}, {"is_literal": True}], ids=["migrate", "stand-in"]
)
@pytest.mark.parametrize("name", CASES)
def test_the_template_gives_the_recorded_result(name, setting):
    given, xr, state, want = CASES[name]
    assert exactly(composed(translation(given, **setting), xr, **state)) == exactly(want)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_so_it_does_under_the_official_ytt(name, ytt_binary):
    given, xr, state, want = CASES[name]
    composer = Composer(Config(ytt_binary=str(ytt_binary)), Workspace(guards=False))
    assert exactly(composed(translation(given), xr, composer, **state)) == exactly(want)
