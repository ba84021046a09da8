"""The editor gives a file new values, and keeps the rest as its author wrote it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from function.kube.objects import same
from function.manifests import writer
from function.manifests.editing import comments, edit
from function.manifests.reader import parse, parse_value


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: 'x'   # why\nb:  1\n", "a: 'z'   # why\nb:  1\n"),
        ("a: {b: 1, c: [x]}\n", "a: {b: 2, c: [x, z]}\n"),
        ("a:\n  - x # one\n  - z # two\n", "a:\n  - w\n  - x # one\n  - z # two\n"),
        ("a:\n- x\n- z\n", "a:\n- x\n- w\n"),
        ("a: 1\nb: 2\n# On c.\nc:  3\n", "a: 1\nd: 2\n# On c.\nc:  3\n"),
        ("- a: 1\n  c:  3\n", "- a: 1\n  c:  3\n  d: 4\n"),
        ("a: 1\n", "a: true\n"),
        ("a: # why\nb: 1\n", "a: x # why\nb: 1\n"),
        ("a: &x\n  b: 1\n  c: &x 2\nd: *x\n", "a: &x\n  b: 3\n  c: &x 2\nd: *x\n"),
    ],
)
def test_only_what_changes_is_written_anew(before, after):
    assert edit(before, "f", parse(after, "f")) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n-\n  b: 1\nc:  2\n", "a:\n- b: 1\n- 3\nc:  2\n"),
        ("a: |  # why\n  text\nc:  2\n", "# why\na:\n  b: 1\nc:  2\n"),
    ],
)
def test_an_entry_whose_style_cannot_be_kept_is_written_plainly(before, after):
    assert edit(before, "f", parse(after, "f")) == after


@pytest.mark.parametrize("style", ["|", ">", "|+", "|-"])
def test_a_block_that_ends_the_file_with_no_line_feed_keeps_its_value(style):
    text = f"a: 1\nb:\n- c: {style}\n    one\n    two"
    for change in {}, {"a": 2}, {"d": 3}:
        new = parse_value(text, "f") | change
        assert parse_value(edit(text, "f", [new]), "f") == new


TEXT = st.lists(st.sampled_from([*"a \n\n#:-'\u2028", "no", "...", "1"]), max_size=4).map("".join)
KEYS = st.sampled_from(["a", "b", "c", "1"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(KEYS, VALUES, min_size=1, max_size=3)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(DOCUMENTS, DOCUMENTS, st.sampled_from(["", "\n", "\n# Last.\n"]))
def test_any_edit_gives_the_new_values_and_loses_no_comment(old, new, ending):
    text = "# First.\n" + writer.dump(old).removesuffix("\n") + ending
    edited = edit(text, "f", [new])
    assert same(parse_value(edited, "f"), new)
    assert comments(edited) == comments(text)
