from function.ytt.explain import NOT_CAUGHT
from tests.differential import projects
from tests.differential.conftest import generated
from tests.differential.oracle import assert_same

# Each is listed in docs/ytt.md.
REFUSALS = [NOT_CAUGHT, "returns before its first YAML node", "ytt crashes when it catches"]


@generated("whole projects", accepted=0.7)
def test_files_that_load_each_other_and_share_what_they_change(rnd):
    assert_same(*projects.arguments(projects.project(rnd)), may_refuse=REFUSALS)
