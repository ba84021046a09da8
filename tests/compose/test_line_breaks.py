"""What YAML takes for a line break, other than a line feed, arrives as it was sent."""

from itertools import product

from tests.compose.harness import DATA, OVERLAY, XP, made, thing

PARTS = ["", "a", " ", "\n", "#", "---", "\u2028", "\u2029", "\x85", "\r"]
TEXTS = sorted({"".join(parts) for parts in product(PARTS, "\u2028\u2029", PARTS)})
VALUE = {"keys": dict.fromkeys(TEXTS, 1), "texts": TEXTS}


def test_values_and_observed_resources_keep_them(run):
    template = DATA + XP + thing("out", 'value: #@ [data.values, xp.observed("a", "spec")]')
    assert run(template, spec=VALUE, observed={"a": made(spec=VALUE)}).value == [VALUE, VALUE]


def test_an_edited_resource_of_an_earlier_step_keeps_them(run):
    template = XP + OVERLAY + '#@overlay/match by=xp.composed("a")\n---\nsize: 2\n'
    answer = run(template, desired={"a": made(size=1, spec=VALUE)}, overlayDesired=True)
    assert answer.resources["a"] == made(size=2, spec=VALUE)


def test_a_text_that_ends_a_document_keeps_them(run):
    template = DATA + "#@ for/end i, text in enumerate(data.values.texts):\n"
    template += thing('#@ "r{}".format(i)', "value: #@ text")
    texts = ["a\u2028b", "a\n\u2028", "\n\u2029\n", "a\nb\u2028\u2028"]
    resources = run(template, spec={"texts": texts}).resources
    assert [resources[f"r{index}"]["value"] for index in range(len(texts))] == texts
