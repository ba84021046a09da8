import pytest

from tests.differential.conftest import generated
from tests.differential.oracle import assert_same, count_probes, embedded, folder_of, official
from tests.starlark import programs

PROBES_PER_CASE = 20
# Each is listed in docs/ytt.md.
REFUSALS = ["nest too deeply", "nested more than", "the keys have no order"]
NUL = r"unexpected input character '\x00'"


def compare(probes):
    """All in one run of each engine. If they differ, one by one, to show a small case."""
    with folder_of(programs.project(probes)) as folder:
        ours = embedded(folder, ["-f", "."])
        if ours.error is None and ours == official(folder, ["-f", "."]):
            count_probes(ours.output)
            return
    for probe in probes:
        assert_same(programs.project([probe]), may_refuse=REFUSALS, probes=True)


@generated("Starlark expressions", accepted=0.6)
def test_expressions_give_ytts_values_and_ytts_errors(random):
    generator = programs.Generator(random)
    compare([generator.expression_probe() for _ in range(PROBES_PER_CASE)])


@generated("Starlark programs", accepted=0.15)
def test_statements_give_ytts_values_and_ytts_errors(random):
    compare([programs.Generator(random).statement_probe()])


@pytest.mark.parametrize("name", ["code.star", "code.lib.yml"])
@generated("Starlark programs", accepted=0.05)
def test_damaged_code_runs_as_in_ytt_or_is_refused_by_both(name, random):
    code = programs.damaged_source(random)
    if name.endswith(".yml"):
        code = "".join(f"#@ {line}\n" for line in code.split("\n"))
    files = {name: code, "a.yml": f'#@ load("{name}", "out")\n--- #@ repr(out)\n'}
    assert_same(files, may_refuse=[NUL])
