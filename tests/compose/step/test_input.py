import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose import fatal_response
from tests.compose.harness import DATA, Answer, made, plain, request, thing

VPC = {"apiVersion": "v1", "kind": "VPC"}


def test_an_inline_template_reads_the_spec_as_data_values(run):
    answer = run(DATA + thing("a", "region: #@ data.values.region"), spec={"region": "eu"})
    assert answer.resources == {"a": made(region="eu")}
    assert answer.message.meta.tag == "tag"
    assert (answer.outcome.label, answer.outcome.xr, answer.outcome.tag) == (
        "success",
        "XR/demo",
        "tag",
    )


def test_the_go_functions_input_works_unchanged(run):
    template = DATA + "---\n#@ if data.values.create:\n#@ for region in data.values.regions:\n"
    template += thing('#@ "b-" + region') + "#@ end\n#@ end"
    spec = {"create": True, "regions": ["a", "b"], "compositionRef": {"name": "c"}}
    step = {"apiVersion": "template.fn.crossplane.io/v1beta1", "metadata": {"name": "x"}}
    assert sorted(run(template, spec=spec, **step).resources) == ["b-a", "b-b"]
    assert run(template, spec=spec | {"create": False}, **step).resources == {}


def test_earlier_desired_state_and_context_pass_through(run):
    given = request(
        thing("a"), desired={"old": {"x": None, "n": [1.5]}}, context={"k": {"v": None}}
    )
    given.desired.resources["old"].ready = fnv1.READY_TRUE
    given.desired.resources["old"].connection_details["k"] = b"\xff"
    given.desired.composite.resource.update({"status": {"a": 1}})
    given.desired.composite.connection_details["c"] = b"d"
    given.desired.composite.ready = fnv1.READY_TRUE
    response = run(given).ok
    assert response.desired.resources["old"] == given.desired.resources["old"]
    assert response.desired.composite == given.desired.composite
    assert response.context == given.context
    given.context.Clear()
    assert run(given).ok.HasField("context")
    assert not run(thing("a")).ok.HasField("context")


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"autoready": True}, 'unknown field autoready (did you mean "autoReady"?)'),
        ({"zzz": 1}, "unknown field zzz (the fields are apiVersion, kind,"),
        ({"fileSystem": {"dirpath": "/t"}}, 'fileSystem.dirpath (did you mean "dirPath"?)'),
        (
            {"requirements": {"vpc": VPC | {"matchName": "a", "optinal": True}}},
            'requirements.vpc.optinal (did you mean "optional"?)',
        ),
        (
            {"values": [{"source": "Composite", "fieldpath": "spec"}]},
            'values[0].fieldpath (did you mean "fieldPath"?)',
        ),
        ({"inline": {"template": "a: 1"}}, 'not a map: write "inline: |"'),
        ({"source": "Filesystem"}, '(did you mean "FileSystem"?)'),
        ({"source": None}, "source is required"),
        ({"source": "FileSystem"}, "source FileSystem needs fileSystem.dirPath"),
        ({"source": "Environment"}, "source Environment needs environment.key"),
        ({"inline": None}, "source Inline needs inline"),
        ({"kind": "GoTemplate"}, "kind must be 'YTT'"),
        ({"autoReady": "yes"}, "autoReady must be true or false, not a string"),
        ({"files": {"a.yml": {"b": 1}}}, "files[a.yml] must be a string, not a map"),
        ({"ttl": 60}, "ttl: give a duration with its unit"),
        ({"ttl": "-1s"}, "ttl: give a duration with its unit"),
        ({"ttl": "9" * 30 + "h"}, "ttl: that is too long"),
        ({"libraries": {"ytt": "/t"}}, "@ytt is built in"),
        ({"libraries": {"../a": "/t"}}, '"../a" must be letters'),
        ({"requirements": {"vpc": VPC}}, "requirements.vpc: set one of matchName, matchLabels,"),
        (
            {"requirements": {"vpc": VPC | {"matchName": "a", "matchLabels": {}}}},
            "matchName and matchLabels conflict",
        ),
        ({"requirements": {"vpc": VPC | {"matchNameFrom": "spec..a"}}}, "is not a field path"),
        ({"values": [{"source": "Inline"}]}, "values[0]: source Inline needs inline"),
        ({"values": [{"source": "Composite", "inline": {}}]}, "source Composite takes no inline"),
    ],
)
def test_a_mistake_in_the_input_says_where_and_what(embedded, step, expected):
    assert expected in embedded(thing("a"), **step).fatal


def test_a_step_with_no_input_is_fatal(embedded):
    given = request(thing("a"))
    given.ClearField("input")
    assert "the step has no input" in embedded(given).fatal


@pytest.mark.parametrize(
    ("setting", "step", "seconds"),
    [
        ({}, {}, 60),
        ({"ttl": 0.25}, {}, 0.25),
        ({"ttl": None}, {}, None),
        ({"ttl": None}, {"ttl": "1h30m"}, 5400),
        ({}, {"ttl": "0s"}, 0),
        ({}, {"ttl": "never"}, None),
    ],
)
def test_the_inputs_ttl_beats_the_operators(run, setting, step, seconds):
    meta = run.configured(**setting)(thing("a"), **step).ok.meta
    assert (meta.ttl.ToMilliseconds() / 1000 if meta.HasField("ttl") else None) == seconds


def test_a_template_error_gives_file_line_and_text_and_no_part_of_the_render(run):
    answer = run(thing("a") + thing("b", "x: #@ 1 // 0"), desired={"old": made()})
    assert "inline.yml:14" in answer.fatal
    assert "1 // 0" in answer.fatal
    assert {n: plain(r.resource) for n, r in answer.message.desired.resources.items()} == {
        "old": made()
    }
    assert answer.message.meta.ttl.ToNanoseconds() == 0


@pytest.mark.parametrize(
    ("mode", "operation", "served"),
    [
        ("composition", False, True),
        ("composition", True, False),
        ("operation", False, False),
        ("operation", True, True),
        ("both", True, True),
    ],
)
def test_a_request_outside_the_mode_is_fatal(run, mode, operation, served):
    template = thing("a").replace("metadata:", "metadata:\n  name: a")
    answer = run.configured(mode=mode)(template, operation=operation)
    assert list(answer.resources) == ["a"] if served else f"--mode={mode}" in answer.fatal


@pytest.mark.parametrize(
    ("xr", "served"),
    [
        ({"metadata": {"name": "x", "namespace": "team"}}, True),
        ({"metadata": {"name": "x", "namespace": "other"}}, False),
        ({"spec": {"claimRef": {"namespace": "team"}}}, True),
        ({"spec": {"claimRef": {"namespace": "other"}}}, False),
        ({"metadata": {"labels": {"crossplane.io/claim-namespace": "team"}}}, True),
        ({"metadata": {"namespace": "other"}, "spec": {"claimRef": {"namespace": "team"}}}, False),
        ({}, False),
    ],
)
def test_an_xr_outside_the_target_namespaces_is_fatal(run, xr, served):
    answer = run.configured(target_namespaces=("team",))(thing("a"), xr=xr)
    assert list(answer.resources) == ["a"] if served else "--target-namespaces" in answer.fatal


def test_bytes_that_are_no_request_get_a_fatal_result(embedded):
    assert (
        "not a valid RunFunctionRequest" in Answer(embedded.composer.run(b"\x22\x03\x0a\x7f")).fatal
    )
    assert (
        "not a valid RunFunctionRequest" in Answer(embedded.composer.run(b"\x22\x02\x0a\x7f")).fatal
    )


@pytest.mark.parametrize(
    ("content", "tag"),
    [(request().SerializeToString(), "tag"), (b"\xff", "")],
    ids=["whole", "broken"],
)
def test_the_servers_fatal_response_keeps_the_tag(content, tag):
    response = fnv1.RunFunctionResponse.FromString(fatal_response(content, "too slow"))
    assert response.meta.tag == tag
    assert [(r.severity, r.message) for r in response.results] == [
        (fnv1.SEVERITY_FATAL, "too slow")
    ]


def test_prints_and_cache_use_reach_the_outcome(run):
    template = '#@ print("hello", 1)\n' + thing("printing")
    first, second = run(template).outcome, run(template).outcome
    assert first.prints == second.prints == ("hello 1",)
    assert first.was_cached is False
    assert second.was_cached is True


def test_a_missing_ytt_binary_is_fatal(embedded):
    answer = embedded.configured(ytt_binary="/nowhere/ytt")(thing("a"))
    assert "cannot run --ytt-binary /nowhere/ytt" in answer.fatal


def test_the_ytt_binary_is_stopped_at_its_time_limit(embedded, ytt_binary):
    run = embedded.configured(ytt_binary=str(ytt_binary), ytt_timeout=0.2)
    assert "time limit" in run("#@ while True:\n#@ x = 1\n#@ end\n" + thing("a")).fatal
