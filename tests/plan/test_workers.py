"""A plan on several cores is the plan on one."""

import json

from function.plan.planning import FEWEST_TO_SHARE
from tests.cli.authoring import folder  # noqa: F401
from tests.plan.fleets import DB, LOGS, app, document, dump, plan, propose, settled

XRS = [app(f"web-{n:02}", size=["small", "large"][n % 2]) for n in range(FEWEST_TO_SHARE + 2)]


def both(status):
    one, two = (plan("--output=json", f"--jobs={jobs}") for jobs in (1, 2))
    assert (two.exit_code, two.stdout, two.stderr) == (one.exit_code, one.stdout, one.stderr)
    assert one.exit_code == status, one.output
    return one


def test_changes_and_findings_are_the_same():
    dump(settled(DB + LOGS, XRS))
    only_large = '#@ if/end data.values.size == "large":\n' + document("a", "spec: {list: [null]}")
    propose(DB.replace("zone: a", "tier: b") + only_large)
    result = both(status=0)
    assert json.loads(result.stdout)["summary"]["delete"] == len(XRS)
    assert "null-item" in result.stderr and "(in App shop/web-01)" in result.stderr


def test_two_xrs_that_want_one_object_still_meet():
    dump(settled(DB, XRS))
    shared = document("shared", metadata="name: only-one")
    propose(DB + '#@ if/end data.values.size == "large":\n' + shared)
    assert json.loads(both(status=1).stdout)["summary"]["fatal"] == len(XRS) // 2 - 1
