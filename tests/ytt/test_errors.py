"""What an error says, and what we refuse where ytt panics, hangs or cannot be matched."""

import pytest

from function import ytt
from tests.ytt.rendering import documents, error

LOADS = "".join(
    f'#@ load("@ytt:{name}", "{name}")\n'
    for name in ("assert", "json", "overlay", "template", "toml", "yaml")
)


def test_an_error_gives_file_line_source_and_call_stack():
    library = "def inner(x):\n  return 1 // x\nend\ndef outer():\n  return inner(0)\nend\n"
    failure = error('#@ load("lib.star", "outer")\n---\nsize: #@ outer()\n', lib_star=library)
    assert failure.position == ("lib.star", 2)
    assert str(failure) == (
        "lib.star:2: floored division by zero\n"
        "    in inner\n"
        "      lib.star:2 |   return 1 // x\n"
        "    in outer\n"
        "      lib.star:5 |   return inner(0)\n"
        "    in <toplevel>\n"
        "      t.yml:3 | size: #@ outer()"
    )


def test_an_error_in_a_large_document_gives_its_own_line():
    lines = [f"key{n}: {{value: {n}}}" for n in range(60)]
    lines[10], lines[50] = "good: #@ 1", "bad: #@ 1 // 0"
    assert error("\n".join(lines)).position == ("t.yml", 51)


def test_a_repeated_key_among_other_items_gives_its_own_line_in_the_call_stack():
    assert error("#@ if/end True:\na: 1\n#@ x = 1\nb: 2\na: 3\n").stack == (("t.yml", 5),)


def test_an_error_in_a_condition_gives_its_own_line():
    assert error("a:\n  b: #@ 1\n  #@ if/end 1 // 0:\n  c: #@ 2\n").position == ("t.yml", 3)


REFUSALS = {
    "a: #@ 1 << 64": "64 bits",
    '#@ load("a.star",\na: 1': "still open at this node",
    '#@ """\\x\na: 1\n#@ """': "still open at this node",
    "a: #@ range(3)": "use list()",
    "a: #@ len": "call it",
    "a: #@ json.encode({1: 2})": "keys must be strings",
    "a: #@ yaml.decode('a: 1\\na: 2')": "repeats the key",
    "a: #@ assert.try_to(lambda: yaml.decode('[&x a, {*x:}]'))": "put a space after it",
    "a: #@ assert.try_to(lambda: yaml.decode('!t[1]'))": "a bracket follows a tag",
    "a: #@ yaml.decode('? [a]\\n: 1')": "cannot be a key",
    "a: #@ assert.try_to(lambda: yaml.decode(', b'))": "ytt crashes on this",
    "#@ def f():\n#@   return 1\nb: 1\n#@ end\na: #@ f()": "returns before its first",
    "#@ def f():\nb: #@ 1 // 0\n#@ end\na: #@ assert.try_to(f)": "move that function",
    "#@ def f():\n- 1\n#@ end\n--- #@ assert.try_to(lambda: f()[0:1])": "slice list(fragment)",
    "#@ def f():\na: 1\n#@ end\n--- #@ len in f()": "cannot be a fragment's key",
    "#@ def f():\n--- 1\n#@ end\n--- #@ assert.try_to(lambda: f()[None])": "cannot be read",
    "#@ def f(): return f()\na: #@ f()": "recursion with no end",
    "#@ def f(): return assert.try_to(f)\na: #@ f()": "recursion with no end",
    "#@ x = []\n#@ x.append(x)\na: #@ x": "holds itself",
    "a: #@ " + "[" * 10_000 + "]" * 10_000: "1,000",
    "a: " + "[" * 10_000 + "]" * 10_000: "200 levels",
    "- #@ [template.replace([1])]": "did not become a node's value",
    'a: #@ assert.try_to(lambda: toml.decode("a"))[1]': "its text cannot be read",
    'a: #@ assert.try_to(lambda: toml.decode("a"))[1] == str(1)': "its text cannot be read",
    'a: #@ assert.try_to(lambda: 1 + assert.try_to(lambda: toml.decode("a"))[1])': "cannot be read",
    "#@yaml/text-templated-strings\na: (@ template.replace({}) @)": "no node to replace",
    "a: #@ dict(overlay.apply([1], []))": "only a fragment that is a map",
}


@pytest.mark.parametrize("template", REFUSALS, ids=lambda text: text[:40])
def test_a_refusal_names_its_cause_and_file(template):
    failure = error(f"{LOADS}---\n{template}\n")
    assert REFUSALS[template] in str(failure)
    assert failure.position.file == "t.yml"


CALLER = "---\n#@ def g():\nb: 1\nc: #@ {}\nd: 1\n#@ end\n"
LIBRARIES = {
    "returns before its first": "#@ def f():\n#@   return 1\na: 1\n#@ end\n" + CALLER.format("f()"),
    "ytt crashes when it catches": "#@ def f():\na: #@ fail()\n#@ end\n"
    + CALLER.format("assert.try_to(f)"),
    "no node to replace": "#@ def g(): return template.replace({})\n",
}


@pytest.mark.parametrize("cause", LIBRARIES)
def test_what_crashes_ytt_in_a_library_file_is_refused(cause):
    failure = error('#@ load("f.lib.yml", "g")\na: #@ g()\n', f_lib_yml=LOADS + LIBRARIES[cause])
    assert cause in failure.message
    assert failure.position.file == "f.lib.yml"


def test_a_load_cycle_names_its_files():
    failure = error(
        '#@ load("a.star", "a")\n',
        a_star='load("b.star", "b")\na = 1\n',
        b_star='load("a.star", "a")\nb = 1\n',
    )
    assert "load cycle: a.star -> b.star -> a.star" in failure.message


def test_an_alias_bomb_is_refused():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "aliases expand" in error("\n".join(["k0: &k0 [x]", *levels])).message


def test_recursion_goes_as_deep_as_in_ytt():
    template = "#@ def f(n): return 0 if n == 0 else 1 + f(n - 1)\na: #@ f(100000)\n"
    assert documents(template) == [{"a": 100_000}]


@pytest.mark.parametrize("line", ["\0", "x = 1\0", "# a\0b"])
def test_a_nul_byte_does_not_cut_a_file_short(line):
    library = f"names = ['a']\n{line}\nnames.append('b')\n"
    failure = error('#@ load("lib.star", "names")\n--- #@ names\n', lib_star=library)
    assert failure.position == ("lib.star", 2)
    assert r"unexpected input character '\x00'" in str(failure)


def test_a_byte_order_mark_inside_yaml_hides_nothing_after_it():
    long = "p" * 502 + "\ufeff"
    assert documents(f"a: {long}\nbc: 1\n") == [{"a": long, "bc": 1}]
    assert "could not find expected ':'" in str(error("a: \ufeff\nx"))


def test_a_yaml_error_that_ytt_may_word_otherwise_can_be_tested_but_not_read():
    start = '#@ load("@ytt:assert", "assert")\n#@ load("@ytt:yaml", "yaml")\n'
    caught = start + "#@ _, error = assert.try_to(lambda: yaml.decode({!r}))\n--- #@ {}\n"
    unquoted, quoted = "a: 1\n...\n[b? *c|", 'a: 1\n...\n["b?"]'
    assert documents(caught.format(unquoted, "error != None")) == [True]
    assert "its text cannot be read" in str(error(caught.format(unquoted, "error")))
    assert documents(caught.format(quoted, "error")) == [
        "yaml.decode: yaml: line 2: did not find expected <document start>"
    ]


OWN_ARRAY = """\
#@ load("@ytt:overlay", "overlay")
#@ def items():
- 1
#@ end
#@ shared = items()
--- #@ shared
#@overlay/match by=overlay.all
---
#@overlay/match by=lambda i, left, right: len(overlay.apply(shared, [2])) > 0
- 7
"""
TOO_EARLY = """\
#@ load("@ytt:assert", "assert")
#@ def f():
#@   result = assert.try_to(lambda: [x] and 2)
#@   x = 1
#@   return result
#@ end
a: #@ f()
"""


@pytest.mark.parametrize(
    ("template", "start"),
    [
        ("a: 1\n.nan: 2\n", "t.yml:2: the float nan cannot be a map's key"),
        ("a: 1\nb: #@ {-0.0: 2}\n", "t.yml:2: the float -0.0 cannot be a map's key"),
        (OWN_ARRAY, "t.yml:10: an overlay's function cannot overlay the map or array that its"),
        (TOO_EARLY, "t.yml:3: local variable x referenced before assignment"),
    ],
)
def test_what_we_could_not_render_as_ytt_does_is_refused(template, start):
    assert str(error(template)).startswith(start)


def test_a_values_file_cannot_repeat_a_key_in_a_map_that_it_adds():
    values = ytt.ValuesFile("v.yml", b"a:\n  b: 1\n  b: 2\n")
    with pytest.raises(ytt.Error, match=r"v\.yml:3: this key is specified again"):
        ytt.compile({}).run([values])
