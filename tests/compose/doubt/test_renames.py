"""A name that an object has yet to take misleads no template."""

import pytest

from tests.compose.desired.model import part, step
from tests.compose.doubt.stories import Platform, gated


@pytest.mark.parametrize(
    ("test", "previously"),
    [
        ('xp.observed("{}")', 'previously="db"'),
        ('xp.observed("{}", "status.id")', 'previously="db"'),
        ('xp.observed("{}")', '[], {}, None, False, "db"'),
        ('xp.observed("{}")', '*[[], {}, None, False, "db"]'),
        ('xp.observed("{}")', '**{"previous" + "ly": "db"}'),
    ],
)
def test_a_condition_on_the_resource_itself_needs_only_its_new_name(run, test, previously):
    def revision(name, arguments=""):
        return step(gated(test.format(name), part(name, arguments, f'{{"as": "{name}"}}')))

    platform = Platform(run).compose(step(part("db")))
    platform.compose(revision("database", previously))
    assert (platform.specs(), platform.deleted) == ({"db": {"as": "database"}}, [])
    platform.compose(revision("db"))
    assert (platform.specs(), platform.deleted) == ({"db": {"as": "db"}}, [])


def test_an_earlier_step_that_reads_the_new_name_loses_nothing(run):
    def revision(name, arguments=""):
        app = part("app", spec=f'{{"db": xp.observed("{name}", "status.id")}}')
        return step(app), step(part(name, arguments))

    platform = Platform(run).compose(*revision("db"))
    before = platform.specs()
    assert before["app"]["db"]
    platform.edit(*revision("database", 'previously="db"'))
    for _ in range(3):
        assert (platform.reconcile(), platform.specs()) == (None, before)
