import copy
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from function.manifests.editing import edit
from function.manifests.reader import parse


def packed(text, files=None):
    """Each map with a `folder` gets `files` in its place, and a new `source`."""

    def change(value):
        if isinstance(value, list):
            return list(map(change, value))
        if not isinstance(value, dict):
            return value
        new = {key: change(item) for key, item in value.items() if key != "folder"}
        more = {"source": "Inline", "files": copy.copy(files or {"a.yml": "a: 1\n"})}
        return new | more if "folder" in value else new

    old = parse(text.encode(), "f")
    return edit(text, "f", change(old), keeps_style=False)


def test_comments_order_and_spelling_are_kept():
    assert packed("""\
# Größe 😀
z: 0o17   # octal
input:
    source: FileSystem   # why

    # Above.
    folder:   # beside
        # Inside.
        path: '/a # b'  # last
            # Deep.
    ttl:   "5m"
""") == (
        """\
# Größe 😀
z: 0o17   # octal
input:
    source: Inline   # why

    # Above.
    # beside
    # Inside.
    # last
    files:
      a.yml: |
        a: 1
    # Deep.
    ttl:   "5m"
"""
    )


def test_a_flow_map_in_a_block_becomes_a_block():
    assert packed("a: {source: x, folder: y}  # c\nb: [1]\n") == (
        "# c\na:\n  source: Inline\n  files:\n    a.yml: |\n      a: 1\nb: [1]\n"
    )


def test_json_stays_json():
    output = packed('{\n\t"a": [{"folder": "x"}]\n}\n')
    assert json.loads(output) == {"a": [{"source": "Inline", "files": {"a.yml": "a: 1\n"}}]}


def test_a_comment_after_json_is_kept():
    assert packed('{"a": [{"folder": "x"}]}\n# why\n').endswith("\n# why\n")


FILES = {"source": "Inline", "files": {"a.yml": "a: 1\n"}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: &a\n  folder: x\nb: *a\n", {"a": FILES, "b": FILES}),
        ("a: &a\n  folder: x\nb:\n  <<: *a\n  c: 1\n", {"a": FILES, "b": FILES | {"c": 1}}),
        ("a: &a\n  k: 1\nb:\n  <<: *a\n  folder: x\n", {"a": {"k": 1}, "b": FILES | {"k": 1}}),
        ("a:\n  folder: &f x\nb:\n- *f\n- [*f]\n", {"a": FILES, "b": ["x", ["x"]]}),
        ("a:\n- folder: x  # c\n  b: 1\n- {folder: x}\n", {"a": [FILES | {"b": 1}, FILES]}),
        ("a:\n  folder: |\n    x\n\n  b: |\n    y\nc: 1\n", {"a": FILES | {"b": "y\n"}, "c": 1}),
        ("a:\n  folder:\n  b:\nc: 1\n", {"a": FILES | {"b": None}, "c": 1}),
        ("{a: [{folder: x}]}  # c\n", {"a": [FILES]}),
    ],
)
def test_anchors_merges_lists_and_flow_style_give_the_right_values(text, expected):
    assert yaml.safe_load(packed(text)) == expected


PIECES = [*"a \t\n\n\r#:-'\"\\\0\x85\xa0\u2028\ufeff😀", "---", "...", "no", "1e3", "<<"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.dictionaries(TEXTS.filter(lambda key: key != "<<"), TEXTS, min_size=1, max_size=3),
    st.sampled_from(["", "\n", "\n         \n      # c\n\nb: 1\n", "---\nb: 1\n"]),
)
def test_any_text_is_written_exactly(files, after):
    output = packed("a:\n  source: x\n  folder: x\n" + after, files)
    assert next(yaml.load_all(output, yaml.CBaseLoader))["a"]["files"] == files
