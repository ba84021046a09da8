import random

import pytest

from tests.differential.oracle import assert_same, embedded, folder_of

KEYS = {
    "floats": ["0.5", "-0.0", "0.0", "2.5", 'float("inf")', 'float("-inf")'],
    "numbers": ["1", "1.0", "2", "1.5", "-3"],
    "bools": ["True", "False"],
    "lists": ["[]", "[1]", "[1.0]", '[1, "a"]', '[1, "b"]', "[2]"],
    "tuples": ['(1, float("inf"))', "(1, 2.0)", "(0, 2.0)", "(1,)"],
}


@pytest.mark.parametrize("kind", KEYS)
def test_keys_that_have_an_order_sort_as_in_ytt_and_ties_keep_their_places(kind):
    rng = random.Random(kind)
    lines = [
        f"- #@ sorted(range({size}), key=lambda i: [{keys}][i], reverse={reverse})\n"
        for size in (0, 1, 2, 7, 21, 45)
        for keys in [", ".join(rng.choices(KEYS[kind], k=size))]
        for reverse in (False, True)
    ]
    assert assert_same({"t.yml": "".join(lines)}).error is None


def caught(keys):
    return {"t.yml": f'#@ load("@ytt:assert", "assert")\na: #@ assert.try_to(lambda: {keys})'}


@pytest.mark.parametrize(
    "call", ['sorted([1, "a"])', 'sorted([1, "a"], reverse=True)', "sorted([{}, {}, {}])"]
)
def test_an_error_that_any_sort_would_give_can_be_caught(call):
    assert b"not implemented" in assert_same(caught(call)).output


@pytest.mark.parametrize(
    "keys",
    [
        '[2.0, float("nan"), 1.0]',
        '[(1, 2), (1, float("inf"))]',
        '[1, "a", None]',
        '[[1], ["a"], []]',
    ],
)
def test_keys_that_have_no_order_are_refused_even_under_try_to(keys):
    with folder_of(caught(f"sorted({keys})")) as folder:
        assert "the keys have no order" in embedded(folder, ["-f", "."]).error
