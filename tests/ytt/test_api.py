"""`function.ytt` as other programs use it."""

import gc

import pytest
import yaml

from benchmarks import scenarios
from function import ytt
from function.ytt.template import compiled
from tests.ytt.rendering import program

DATA = '#@ load("@ytt:data", "data")\n'
ECHO = DATA + "--- #@ data.values\n"
SCHEMA = """\
#@data/values-schema
---
#@schema/validation min_len=1
name: app
zones:
-
  #@schema/validation max=3
  slot: 0
"""


def data(result):
    return [document.data for document in result.documents]


@pytest.mark.parametrize("name", ["bucket", "app", "network"])
def test_a_workload_gives_ytts_bytes(name):
    folder = scenarios.WORKLOADS / name
    files = {path.name: path.read_bytes() for path in (folder / "templates").iterdir()}
    spec = yaml.safe_load((folder / "xr.yaml").read_text())["spec"]
    values = ytt.ValuesFile("spec.yml", yaml.safe_dump(spec).encode())
    assert ytt.compile(files).run([values]).yaml() == (folder / "want.yaml").read_bytes()


def test_documents_are_plain_data_with_their_place():
    result = program('---\na: [1, 1.5, é, null]\n\n--- #@ {"b": True}\n').run()
    assert [(d.file, d.line, d.data) for d in result.documents] == [
        ("t.yml", 1, {"a": [1, 1.5, "é", None]}),
        ("t.yml", 4, {"b": True}),
    ]
    assert type(result.documents[1].data) is dict
    assert result.json() == '{"a":[1,1.5,"é",null]}{"b":true}'.encode()


def test_later_layers_win_maps_merge_and_arrays_replace():
    layers = [ytt.Values({"a": {"x": 1, "y": [1, 2]}}), ytt.Values({"a": {"y": [3]}})]
    assert data(program(ECHO).run(layers)) == [{"a": {"x": 1, "y": [3]}}]


def test_values_are_data_whatever_they_look_like():
    given = {"a": "#@ fail('no')", "b": "(@= 1 @)", "c": "{}", "d": "yes", "e": "1\n---\nf: 2"}
    assert data(program(ECHO).run([ytt.Values(given)])) == [given]


def test_a_failed_value_names_its_path_layer_and_rule():
    layers = [ytt.Values({"name": ""}, "base"), ytt.Values({"zones": [{"slot": 4}]}, "user")]
    with pytest.raises(ytt.ValuesError) as caught:
        program(ECHO, schema_yml=SCHEMA).run(layers)
    assert [(f.path, f.layer, f.position) for f in caught.value.failures] == [
        (("name",), "base", ("schema.yml", 3)),
        (("zones", 0, "slot"), "user", ("schema.yml", 7)),
    ]


def test_values_and_schema_can_be_read_without_rendering():
    compiled_ = program("a: #@ fail('not run')\n", schema_yml=SCHEMA)
    assert compiled_.values([ytt.Values({"name": "x"})]).data == {"name": "x", "zones": []}
    exported = compiled_.schema().data["components"]["schemas"]["dataValues"]
    assert exported["properties"]["name"] == {"type": "string", "default": "app", "minLength": 1}
    assert program("a: 1\n").schema() is None


def test_given_documents_are_overlaid_but_never_evaluated():
    overlay = '#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=overlay.all\n---\nb: 3\n'
    given = {"a": "#@ 1", "b": 2}
    [document] = program(overlay).run(documents={"earlier": given}).documents
    assert (document.file, document.data) == ("earlier", {"a": "#@ 1", "b": 3})
    assert given["b"] == 2


def test_a_host_module_offers_read_only_data_and_functions():
    def double(number):
        if not isinstance(number, int):
            raise ytt.HostError("double takes an int")
        return 2 * number

    def run(expression):
        host = {"mine": {"it": ytt.Record({"double": double, "list": ytt.Lazy(lambda: [1])})}}
        return data(program(f'#@ load("mine", "it")\n---\n- #@ {expression}\n').run(host=host))

    assert run("it.double(it.list[0])") == [[2]]
    with pytest.raises(ytt.Error, match=r"t.yml:3: double takes an int"):
        run('it.double("a")')
    with pytest.raises(ytt.Error, match="frozen list"):
        run("it.list.append(2)")


def test_print_goes_to_the_given_function():
    lines = []
    program('#@ print("é", 1)\n').run(print=lines.append)
    assert lines == ["é 1"]


def test_text_templates_are_among_the_files():
    files = program("a: 1\n", note_txt="(@= str(1 + 1) @)\n").run().files
    assert files == {"note.txt": b"2\n", "t.yml": b"a: 1\n"}


CHANGES = {
    "a global": "#@ seen = []\n#@ seen.append(1)\n--- #@ seen\n",
    "a default argument": "#@ def f(a=[]): a.append(1); return a\n--- #@ f()\n",
    "data values": DATA + "#@ data.values.items.append(1)\n--- #@ data.values\n",
    "an overlay on a template": (
        '#@ load("@ytt:overlay", "overlay")\n'
        + "---\n"
        + "".join(f"key{n}: [{n}]\n" for n in range(50))
        + '#@overlay/match by=overlay.subset({"key0": [0]})\n---\nkey1: [9]\n'
    ),
    "an overlay on a plain file": (
        '#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=overlay.index(0)\n---\nplain: [2]\n'
    ),
    "an overlay on an overlay's node": (
        '#@ load("@ytt:overlay", "overlay")\n'
        "#@overlay/match by=overlay.index(0)\n---\n#@overlay/match missing_ok=True\nnew: [1]\n"
        "#@overlay/match by=overlay.index(0)\n---\nnew: [2]\n"
    ),
    "overlay.apply on a fragment": (
        '#@ load("@ytt:overlay", "overlay")\n#@ load("f.lib.yml", "shared")\n'
        "--- #@ overlay.apply(shared, [2])\n"
    ),
}


@pytest.mark.parametrize("template", CHANGES.values(), ids=CHANGES)
def test_no_run_sees_what_another_changed(template):
    compiled_ = program(
        template,
        plain_yml="plain: [1]\n",
        schema_yml="#@data/values-schema\n---\n#@schema/default [0]\nitems: [0]\n",
        f_lib_yml="#@ def make():\n- 1\n#@ end\n#@ shared = make()\n",
    )
    first = compiled_.run()
    printed = first.yaml()
    for document in first.documents:
        document.data.clear()
    compiled_.run([ytt.Values({"items": [5]})])
    assert compiled_.run().yaml() == printed


def test_a_file_is_compiled_once_and_the_cache_is_bounded(monkeypatch):
    made = []
    original = compiled.Compiled.__init__
    monkeypatch.setattr(compiled.Compiled, "__init__", lambda *a: made.append(a[1]) or original(*a))
    template = "once: #@ 20260101\n"
    program(template).run()
    program(template, other_yml="other: 20260101\n").run()
    assert sorted(made) == ["other.yml", "t.yml"]

    for number in range(13):
        program(f"#! {number}{'.' * (compiled.CACHE_SIZE // 12)}\n")
    gc.collect()  # A file also stays compiled while a program holds it.
    made.clear()
    program(template)
    assert made == ["t.yml"]
