import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.differential.conftest import cases
from tests.differential.oracle import assert_same
from tests.ytt.modules import calls
from tests.ytt.modules.compare import REFUSALS, assert_same_calls
from tests.ytt.yaml import texts

randoms = st.randoms(use_true_random=True)


@pytest.mark.parametrize("generate", [calls.yaml_scalar, calls.yaml_syntax, calls.yaml_encode])
@cases
@given(randoms)
def test_the_yaml_module_reads_and_writes_as_ytts_does(generate, random):
    assert_same_calls(generate, random)


@cases
@given(randoms, st.sampled_from(["", "--strict"]))
def test_a_written_scalar_prints_as_in_ytt(random, flag):
    assert_same({"a.yml": f"k: {texts.scalar(random)}\n"}, f"-f . {flag}", REFUSALS)


@cases
@given(randoms, st.sampled_from(["yaml", "json"]))
def test_computed_documents_print_as_in_ytt(random, output):
    text = "".join(f"--- #@ {calls.literal(calls.data(random))}\n" for _ in range(10))
    assert_same({"a.yml": text}, f"-f . -o {output}", ["JSON cannot hold"])


@cases
@given(randoms)
def test_a_damaged_file_prints_as_in_ytt_or_is_refused_by_both(random):
    text = texts.damaged(random, texts.commented(random, lambda beside: "# note"))
    assert_same({"a.yml": text}, may_refuse=REFUSALS)
