"""Edits, renames, rollbacks and lost statuses in any order, against a model of Crossplane."""

import os
from dataclasses import dataclass, replace

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.compose.conftest import Function
from tests.compose.desired.model import IN_USE, PROTECT, Cluster, annotations, part, step

RUN = Function()
NUMBERS = st.integers(0, 3)


@dataclass(frozen=True)
class Document:
    """Its number stands for the real thing behind it. It is in the spec, and no edit changes it."""

    number: int
    step: int = 0
    protect: bool = False
    is_held: bool = False
    depends: bool = False
    """On the document before it, whose ID it needs."""

    renames: int = 0
    previously: int = 0
    """How many of its latest names it lists."""

    size: int = 0

    @property
    def names(self):
        """Its present name comes last."""
        first = self.renames - self.previously
        return [f"r{self.number}-v{count}" for count in range(first, self.renames + 1)]

    def template(self, before):
        arguments = f"protect={self.protect}, previously={self.names[:-1]}"
        value = "None" if self.is_held else "1"
        if self.depends and before and before.step <= self.step:
            arguments += f', depends_on="{before.names[-1]}"'
            value += f' and xp.observed("{before.names[-1]}", "status.id")'
        spec = f'{{"number": {self.number}, "size": {self.size}}}'
        arguments += f', needs={{"it": {value}}}, external_name="thing-{self.number}"'
        return part(self.names[-1], arguments, spec)


def _is_protected(found):
    return annotations(found).get(PROTECT) == "true"


class AnyHistory(RuleBasedStateMachine):
    @initialize(
        flags=st.lists(st.tuples(*[st.booleans()] * 3), min_size=4, max_size=4),
        usages=st.booleans(),
    )
    def create(self, flags, usages):
        self.cluster, self.usages, self.revisions = Cluster(RUN), usages, []
        self.known_names = {}
        """What each object has been called while it existed, by uid."""
        self.publish(
            {
                number: Document(number, int(is_late), protect, depends=depends)
                for number, (is_late, protect, depends) in enumerate(flags)
            }
        )
        self.rest()

    def publish(self, documents):
        self.revisions.append(documents)
        templates = [], []
        for number, each in sorted(documents.items()):
            templates[each.step].append(each.template(documents.get(number - 1)))
        self.cluster.edit(*(step(*each, usages=self.usages) for each in templates))
        self.reconcile()

    def change(self, number, edit):
        documents = self.revisions[-1]
        latest = next(each[number] for each in reversed(self.revisions) if number in each)
        self.publish(documents | {number: replace(latest, **edit(latest))})

    @rule(number=NUMBERS, field=st.sampled_from(["step", "protect", "is_held", "depends", "size"]))
    def edit(self, number, field):
        self.change(number, lambda it: {field: type(getattr(it, field))(not getattr(it, field))})

    @rule(number=NUMBERS, listed=st.sampled_from([1, 1, 9, 0]))
    def rename(self, number, listed):
        self.change(
            number,
            lambda it: {"renames": it.renames + 1, "previously": min(listed, it.renames + 1)},
        )

    @rule(number=NUMBERS)
    def drop_previously(self, number):
        self.change(number, lambda it: {"previously": 0})

    @rule(numbers=st.sets(NUMBERS, min_size=1))
    def remove(self, numbers):
        self.publish({k: v for k, v in self.revisions[-1].items() if k not in numbers})

    @rule(back=st.integers(2, 6))
    def roll_back(self, back):
        self.publish(self.revisions[-back:][0])

    @rule(numbers=st.sets(NUMBERS, min_size=1))
    def lose_statuses(self, numbers):
        for number, (key, _) in self.things().items():
            if number in numbers:
                self.cluster.objects[key].pop("status", None)
        self.reconcile()

    @rule(number=NUMBERS)
    def delete_by_hand(self, number):
        if number in self.things():
            self.cluster.delete(self.things()[number][0])

    @rule()
    def rest(self):
        if self.reconcile():
            return
        for _ in range(12):
            writes = self.cluster.writes
            self.cluster.provide()
            if self.reconcile() or self.cluster.writes == writes:
                return
        raise AssertionError("the XR never comes to rest")

    def things(self):
        """The key and the object, by number. Of two with one number, the newer."""
        things = (each for each in self.cluster.objects.items() if each[1]["kind"] == "Thing")
        return {int(found["spec"]["number"]): (key, found) for key, found in things}

    def reconcile(self):
        cluster, documents = self.cluster, self.revisions[-1]
        before = dict(cluster.objects)
        failure = cluster.reconcile()
        if failure == IN_USE:
            assert not any(_is_protected(before[key]) for key in before.keys() - cluster.desired)
            return None
        if failure:
            assert "previously" in failure, failure
            assert cluster.objects == before
            return failure

        uids = cluster.uids()
        for key, found in before.items():
            if found["kind"] != "Thing":
                continue
            uid, document = found["metadata"]["uid"], documents.get(found["spec"]["number"])
            if _is_protected(found):
                assert key in cluster.desired and uids[key] == uid, f"{key} was protected"
            if document and self.known_names[uid] & set(document.names):
                assert uids.get(key) == uid, f"{key} answers to {document.names}"

        numbers = []
        for found in cluster.objects.values():
            if found["kind"] == "Thing":
                names = self.known_names.setdefault(found["metadata"]["uid"], set())
                document = documents.get(found["spec"]["number"])
                if document and (not names or names & set(document.names)):
                    names.update(document.names)
                    numbers.append(document.number)
                elif _is_protected(found):
                    numbers.append(found["spec"]["number"])
        assert len(numbers) == len(set(numbers)), "one thing is under two keys"
        return None


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(
    max_examples=int(os.environ.get("LIFECYCLE_HISTORIES", "20")),
    stateful_step_count=15,
    derandomize=True,
    phases=[Phase.generate],  # Shrinking takes minutes, and a history is short.
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
