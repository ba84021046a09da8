import pytest

from tests.compose.harness import DATA, SHOW_VALUES, schema, thing

COMPOSITE, ENVIRONMENT = {"source": "Composite"}, {"source": "Environment"}
PATCHES = {
    "requirements": {"p": {"apiVersion": "v1", "kind": "ConfigMap", "matchLabels": {"a": "b"}}},
    "values": [
        COMPOSITE,
        {"source": "Requirement", "requirement": "p", "fieldPath": "data.values"},
    ],
}
ZONES = schema("""
    #@schema/validation min_len=1
    name: ""
    size: 1
    zones:
    -
      #@schema/validation max=9
      slot: 0
""")


def inline(**values):
    return {"source": "Inline", "inline": values}


def patch(name, values, namespace="ns"):
    return {"metadata": {"name": name, "namespace": namespace}, "data": {"values": values}}


def test_with_no_schema_the_values_are_the_spec(run):
    spec = {"a": [1, None, {"b": True}], "compositionRef": {"name": "c"}, "e": {}, "f": 0.5}
    assert run(SHOW_VALUES, spec=spec, env={"vip": "1"}).value == spec


def test_later_layers_win_maps_merge_and_arrays_replace(run):
    files = {"v.yml": "#@data/values\n---\nm: {own: 1, a: 1}\nl: [1]\n"}
    values = [inline(m={"a": 2, "b": 2}, l=[2]), COMPOSITE, inline(m={"c": 4})]
    answer = run(SHOW_VALUES, files=files, values=values, spec={"m": {"b": 3, "c": 3}, "l": [3]})
    assert answer.value == {"m": {"own": 1, "a": 2, "b": 3, "c": 4}, "l": [3]}


def test_a_null_lets_the_lower_layer_show_through(run):
    spec = {"name": "x", "size": None, "zones": [{"slot": None}]}
    answer = run(SHOW_VALUES, files=ZONES, spec=spec)
    assert answer.value == {"name": "x", "size": 1, "zones": [{"slot": 0}]}


def test_whole_numbers_are_ints_and_keys_are_sorted(run):
    template = DATA + thing("out", "value: #@ [[k, type(data.values.m[k])] for k in data.values.m]")
    answer = run(template, spec={"m": {"z": 1, "b": 1.5, "é": 1e21, "a": 2.0**53, "B": -0.0}})
    expected = [["B", "int"], ["a", "int"], ["b", "float"], ["z", "int"], ["é", "float"]]
    assert answer.value == expected


def test_values_are_data_and_never_evaluated(run):
    strings = ["#@ fail('x')", "(@= 1 @)", "a\n#@ b: 1", "yes", "1e3", "null", "", " ", "*a", "é😀"]
    strings += [
        "\x00\x7f\x85\u2028\ufeff",
        "<<",
        "<<: x\n<<:\n",
        "a\r\nb",
        "\t",
        "'\"\\",
        "k" * 2000,
    ]
    spec = {"list": strings, "map": {text: {"v": text} for text in strings}}
    assert run(SHOW_VALUES, spec=spec).value == spec


def test_the_environment_gives_only_what_the_schema_declares(run):
    files = schema("""
        vip: ""
        kind: own
        plane: {size: 1}
        ports: [{port: 0}]
        #@schema/type any=True
        free: {}
    """)
    env = {"vip": "10.0.0.1", "other": 1, "plane": {"size": 3, "x": 1}, "free": {"a": 1}}
    env["ports"] = [{"port": 80, "x": 1}]
    assert run(SHOW_VALUES, files=files, env=env).value == {
        "vip": "10.0.0.1",
        "kind": "own",
        "plane": {"size": 3},
        "ports": [{"port": 80}],
        "free": {"a": 1},
    }


def test_the_environment_beats_the_tenant_only_when_placed_after(run):
    given = {"files": schema('vip: ""'), "env": {"vip": "platform"}, "spec": {"vip": "tenant"}}
    assert run(SHOW_VALUES, **given).value == {"vip": "tenant"}
    assert run(SHOW_VALUES, **given, values=[COMPOSITE, ENVIRONMENT]).value == {"vip": "platform"}
    assert run(SHOW_VALUES, **given | {"spec": {}}, values=[COMPOSITE]).value == {"vip": ""}


def test_a_compositions_list_must_place_the_composite(run):
    for values in [], [ENVIRONMENT]:
        assert "must place {source: Composite}" in run(SHOW_VALUES, values=values).fatal


def test_an_undeclared_key_is_fatal_unless_ignored(run):
    given = {"files": ZONES, "spec": {"name": "x", "zones": [{"slot": 1, "colour": "red"}]}}
    message = run(SHOW_VALUES, **given).fatal
    assert "spec.zones[0].colour (from the layer Composite)" in message
    assert "ignoreUndeclared" in message
    answer = run(SHOW_VALUES, **given, values=[COMPOSITE | {"ignoreUndeclared": True}])
    assert answer.value == {"name": "x", "size": 1, "zones": [{"slot": 1}]}


def test_crossplanes_own_fields_are_dropped_unless_declared(run):
    names = "compositionRef compositionSelector compositionRevisionRef compositionRevisionSelector "
    names += "compositionUpdatePolicy resourceRefs claimRef writeConnectionSecretToRef crossplane "
    names += "publishConnectionDetailsTo environmentConfigRefs"
    spec = {name: {"name": "x"} for name in names.split()}
    answer = run(SHOW_VALUES, files=schema('claimRef: {name: ""}'), spec=spec)
    assert answer.value == {"claimRef": {"name": "x"}}


def test_the_composite_layer_can_be_another_field(run):
    values = [COMPOSITE | {"fieldPath": "spec.parameters"}]
    spec = {"parameters": {"name": "x", "size": "big"}, "other": 1}
    assert "spec.parameters.size (" in run(SHOW_VALUES, files=ZONES, values=values, spec=spec).fatal
    assert run(SHOW_VALUES, values=values, spec=spec).value == spec["parameters"]
    assert run(SHOW_VALUES, values=[inline(a=1), *values]).value == {"a": 1}
    assert "must be a map" in run(SHOW_VALUES, values=values, spec={"parameters": 1}).fatal


def test_patch_objects_apply_in_namespace_and_name_order(run):
    objects = [
        patch("a", "# a comment\nlast: z/a\n#@ fail('no')\ngone: null\n---\nsecond: 2.0", "z"),
        patch("b", {"last": "ns/b", "m": {"b": 1}}),
        patch("a", "\ufeffm: {a: 1, b: 0}\r\nlast: ns/a\r\n"),
        patch("empty", ""),
    ]
    answer = run(SHOW_VALUES, **PATCHES, spec={"gone": "kept"}, required={"p": objects})
    assert answer.value == {"gone": "kept", "last": "z/a", "m": {"a": 1, "b": 1}, "second": 2}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (None, "data.values of Requirement p ns/a must be a map or the YAML text of one"),
        ("- 1", "it is an array"),
        ("a: [", "Requirement p ns/a holds invalid YAML"),
        ("size: big", "data.values.size (from the layer Requirement p ns/a)"),
    ],
)
def test_a_bad_patch_object_is_named(run, values, expected):
    given = {"files": ZONES, "spec": {"name": "x"}, "required": {"p": [patch("a", values)]}}
    assert expected in run(SHOW_VALUES, **PATCHES, **given).fatal


def test_a_requirement_layer_can_use_a_bootstrap_requirement_but_not_an_unknown_one(run):
    values = PATCHES["values"]
    assert run(SHOW_VALUES, values=values, required={"p": [patch("a", "a: 1")]}).value == {"a": 1}
    assert 'there is no requirement "p"' in run(SHOW_VALUES, values=values).fatal


def test_all_type_failures_come_in_one_message_with_field_and_layer(run):
    spec = {"name": 1, "zones": [{"slot": 0}, {"slot": "x"}]}
    values = [ENVIRONMENT, inline(size=1), COMPOSITE, inline(size=[])]
    message = run(SHOW_VALUES, files=ZONES, spec=spec, env={"size": "big"}, values=values).fatal
    for expected in (
        "- size (from the layer Environment)",
        "- spec.name (from the layer Composite)",
        "- spec.zones[1].slot (from the layer Composite)",
        "- size (from the layer Inline (values[3]))",
    ):
        assert expected in message


def test_all_validation_failures_come_in_one_message_with_field_and_layer(run):
    message = run(SHOW_VALUES, files=ZONES, spec={"zones": [{"slot": 0}, {"slot": 10}]}).fatal
    assert "- spec.name (not set, so the templates' default)" in message
    assert "- spec.zones[1].slot (from the layer Composite)" in message
    assert "<= 9" in message


def test_each_value_is_explained_by_the_layer_that_set_it(run):
    files = schema("image: {name: a, tag: b}\nvip: ''\nzones: ['']\nsize: 1")
    answer = run.configured(values=True)(
        thing("a"),
        files=files,
        values=[ENVIRONMENT, inline(size=2, zones=["x"]), COMPOSITE],
        env={"vip": "v"},
        spec={"image": {"tag": "t"}, "zones": ["y"]},
    )
    assert answer.outcome.values == (
        ("image.name", "a", "templates"),
        ("image.tag", "t", "Composite"),
        ("vip", "v", "Environment"),
        ("zones", ["y"], "Composite"),
        ("size", 2, "Inline"),
    )


def test_ignore_undeclared_is_suggested_only_for_an_undeclared_key(run):
    files = schema("items:\n- size: 1")
    hint = "set ignoreUndeclared"
    assert hint in run(SHOW_VALUES, files=files, spec={"items": [{"sise": 1}]}).fatal
    assert hint not in run(SHOW_VALUES, files=files, spec={"items": [{"size": "a"}]}).fatal
