import pytest

from tests.differential.conftest import generated
from tests.differential.oracle import assert_same
from tests.ytt.modules import calls
from tests.ytt.modules.compare import REFUSALS, assert_same_calls
from tests.ytt.yaml import texts

GENERATORS = {calls.yaml_scalar: 0.65, calls.yaml_syntax: 0.25, calls.yaml_encode: 0.9}


@pytest.mark.parametrize("generate", GENERATORS)
@generated("module calls", accepted=GENERATORS)
def test_the_yaml_module_reads_and_writes_as_ytts_does(generate, random):
    assert_same_calls(generate, random)


@generated("YAML files", accepted=0.5)
def test_a_written_scalar_prints_as_in_ytt(random):
    flag = random.choice(["", "--strict"])
    assert_same({"a.yml": f"k: {texts.scalar(random)}\n"}, f"-f . {flag}", REFUSALS)


@generated("YAML files", accepted=0.7)
def test_computed_documents_print_as_in_ytt(random):
    output = random.choice(["yaml", "json"])
    text = "".join(f"--- #@ {calls.literal(calls.data(random))}\n" for _ in range(10))
    assert_same({"a.yml": text}, f"-f . -o {output}", ["JSON cannot hold"])


@generated("YAML files", accepted=0.3)
def test_a_damaged_file_prints_as_in_ytt_or_is_refused_by_both(random):
    text = texts.damaged(random, texts.commented(random, lambda beside: "# note"))
    assert_same({"a.yml": text}, may_refuse=REFUSALS)
