import pickle

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose import ComposeError, Config, load_overrides
from tests.compose.harness import DATA, SHOW_VALUES, schema

ENTRY = "- group: example.org\n  version: v1\n  kind: XR\n"
IMAGE = ENTRY + "  overrideValues:\n    image.repository: $REPOSITORY/app\n"
CONDITION = "OverrideValuesInUse"


@pytest.fixture
def load(tmp_path):
    def load(content, **environ):
        (tmp_path / "overrides.yaml").write_text(content)
        return load_overrides(str(tmp_path / "overrides.yaml"), environ)

    return load


def with_condition(message, status="True"):
    return {"status": {"conditions": [{"type": CONDITION, "status": status, "message": message}]}}


def test_overrides_beat_every_layer_for_their_kind_only(run, load):
    config = pickle.loads(pickle.dumps(Config(overrides=load(IMAGE, REPOSITORY="mirror"))))
    run = run.configured(overrides=config.overrides)
    values = [
        {"source": "Composite"},
        {"source": "Inline", "inline": {"image": {"repository": "b"}}},
    ]
    answer = run(SHOW_VALUES, spec={"image": {"tag": "1"}}, values=values)
    assert answer.value == {"image": {"repository": "mirror/app", "tag": "1"}}
    assert (answer.conditions, answer.warnings) == ({}, [])
    for other in {"kind": "Other"}, {"apiVersion": "example.org/v2"}:
        assert run(SHOW_VALUES, spec={"a": 1}, xr=other).value == {"a": 1}


def test_variables_expand_and_the_file_is_a_template(run, load):
    content = "\ufeff" + DATA + '#@ name, tag = data.values.env.IMAGE.rsplit(":", 1)\n---\n' + ENTRY
    content += """\
  overrideValues:
    image.name: #@ name
    image: {tag: ignored, pull: [$A, "${A}b", "$$A", "5$"]}
    image.tag: #@ tag
    labels[example.org/a]: 1
"""
    overrides = load(content.replace("\n", "\r\n"), IMAGE="host:5000/app:1.2", A="a")
    assert run.configured(overrides=overrides)(SHOW_VALUES).value == {
        "image": {"name": "host:5000/app", "tag": "1.2", "pull": ["a", "ab", "$A", "5$"]},
        "labels": {"example.org/a": 1},
    }


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (IMAGE, "entry 1: $REPOSITORY is not set"),
        (ENTRY + "  overideValues: {}\n", '(did you mean "overrideValues"?)'),
        (ENTRY + "  overrideValues: {a..b: 1}\n", "is not a field path"),
        ("group: a\n", "it must be a list"),
        (DATA + "- #@ data.values.env.IMAGE\n", "line 2: "),
        ("- [\n", "overrides.yaml: "),
    ],
)
def test_a_bad_file_is_one_clear_line(load, content, expected):
    with pytest.raises(ComposeError) as caught:
        load(content)
    assert expected in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_file_is_one_clear_line(tmp_path):
    with pytest.raises(ComposeError, match=r"cannot read --overrides .*: No such file"):
        load_overrides(str(tmp_path / "none"), {})


def test_the_owner_gets_a_condition_and_one_event_for_each_change(run, load):
    run = run.configured(overrides=load(IMAGE, REPOSITORY="mirror"))
    spec = {"image": {"repository": "own"}}
    first = run(SHOW_VALUES, spec=spec)
    message = first.conditions[CONDITION].message
    assert first.conditions[CONDITION].status == fnv1.STATUS_CONDITION_TRUE
    assert "spec.image.repository" in message
    assert "mirror" not in message
    assert first.warnings == [message]

    steady = run(SHOW_VALUES, spec=spec, xr=with_condition(message))
    assert (steady.conditions, steady.warnings) == (first.conditions, [])
    assert run(SHOW_VALUES, spec=spec, xr=with_condition("another")).warnings == [message]

    for agreeing in {}, {"image": {"repository": "mirror/app"}}:
        cleared = run(SHOW_VALUES, spec=agreeing, xr=with_condition(message))
        assert cleared.conditions[CONDITION].status == fnv1.STATUS_CONDITION_FALSE
        assert cleared.warnings == []


def test_show_values_puts_the_value_in_the_condition(run, load):
    run = run.configured(overrides=load(IMAGE + "  showValues: true\n", REPOSITORY="mirror"))
    answer = run(SHOW_VALUES, spec={"image": {"repository": "own"}})
    assert 'spec.image.repository (with "mirror/app")' in answer.conditions[CONDITION].message


def test_an_override_that_the_schema_refuses_names_its_layer(run, load):
    run = run.configured(overrides=load(IMAGE, REPOSITORY="mirror"))
    message = run(SHOW_VALUES, files=schema("image: {repository: 1}")).fatal
    assert "image.repository (from the layer --overrides)" in message
