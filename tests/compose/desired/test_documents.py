import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.json_format import MessageToDict

from function.compose.protocol import structs, wire
from tests.compose.harness import (
    DATA,
    NAME,
    PREFIX,
    SHOW_VALUES,
    made,
    meta,
    plain,
    request,
    thing,
    xr_document,
)


def with_metadata(template, line):
    return template.replace("metadata:", f"metadata:\n  {line}")


def test_our_annotations_are_removed_and_others_kept(run):
    template = thing("a", ready=True, depends_on='""', hold="null") + thing("é/b")
    template = template.replace("  annotations:", "  annotations:\n    other: kept", 1)
    assert run(template).resources == {
        "a": made(metadata={"annotations": {"other": "kept"}}),
        "é/b": made(),
    }


def test_a_name_used_twice_is_fatal_and_names_both_places(run):
    message = run(thing("a") + thing("a")).fatal
    assert 'inline.yml:8: Thing "a": that name is already used at inline.yml:1' in message


def test_a_document_replaces_an_earlier_steps_resource_whole(run):
    given = request(thing("a", "new: 1"), desired={"a": made(old=1)})
    given.desired.resources["a"].ready = fnv1.READY_TRUE
    answer = run(given)
    assert (answer.resources, answer.readiness) == ({"a": made(new=1)}, {"a": 0})


@pytest.mark.parametrize(
    ("written", "ready"),
    [
        ("True", fnv1.READY_TRUE),
        ('"True"', fnv1.READY_TRUE),
        ("False", fnv1.READY_FALSE),
        ('"False"', fnv1.READY_FALSE),
        ("Unspecified", fnv1.READY_UNSPECIFIED),
    ],
)
def test_the_ready_annotation_works_on_resources_and_on_the_xr(run, written, ready):
    composite = xr_document(f"metadata:\n  annotations:\n    {PREFIX}ready: {written}")
    answer = run(thing("a", ready=written) + composite)
    assert (answer.readiness, answer.composite.ready) == ({"a": ready}, ready)


def test_the_xrs_document_merges_into_its_status(run):
    template = xr_document("status: {m: {b: 2, gone: null}, l: [2]}\nspec: {ignored: 1}")
    given = request(template + xr_document("status: {m: {c: 3}, s: {x: 1}}"))
    given.desired.composite.resource.update(
        {"status": {"m": {"a": 1, "gone": 0}, "l": [1], "s": 1}}
    )
    answer = run(given)
    status = {"m": {"a": 1, "b": 2, "c": 3, "gone": 0}, "l": [2], "s": {"x": 1}}
    assert (plain(answer.composite.resource), answer.resources) == ({"status": status}, {})


def test_a_named_document_of_the_xrs_kind_is_a_composed_resource(run):
    answer = run(thing("child", "status: {a: 1}").replace("Thing", "XR"))
    assert list(answer.resources) == ["child"]
    assert not answer.ok.desired.HasField("composite")


DETAILS = meta("CompositeConnectionDetails", "data: {raw: /w==, both: YQ==}\nstringData: {both: é}")


def test_connection_details_add_to_the_xrs(run):
    given = request(DETAILS)
    given.desired.composite.connection_details["earlier"] = b"e"
    answer = run(given)
    expected = {"earlier": b"e", "raw": b"\xff", "both": "é".encode()}
    assert (dict(answer.composite.connection_details), answer.warnings) == (expected, [])


@pytest.mark.parametrize("xr", [{"spec": {"crossplane": {}}}, {"metadata": {"namespace": "n"}}])
def test_connection_details_on_a_v2_xr_get_one_warning(run, xr):
    [warning] = run(DETAILS + DETAILS, xr=xr).warnings
    assert "Compose a Secret instead" in warning


def test_claim_conditions(run):
    body = """
        conditions:
        - {type: Up, status: True, reason: Fine, message: all well, target: CompositeAndClaim}
        - {type: Other, status: Unknown, reason: NoData}
    """
    assert [MessageToDict(c) for c in run(meta("ClaimConditions", body)).ok.conditions] == [
        {
            "type": "Up",
            "status": "STATUS_CONDITION_TRUE",
            "reason": "Fine",
            "message": "all well",
            "target": "TARGET_COMPOSITE_AND_CLAIM",
        },
        {
            "type": "Other",
            "status": "STATUS_CONDITION_UNKNOWN",
            "reason": "NoData",
            "target": "TARGET_COMPOSITE",
        },
    ]


def test_context_is_deep_merged_and_a_second_call_changes_nothing(run):
    template = meta("Context", "data: {k: {b: 2, l: [2], none: null}, new: é}")
    first = run(template, context={"k": {"a": None, "l": [1]}, "other": 1}).context
    assert first == {"k": {"a": None, "b": 2, "l": [2]}, "other": 1, "new": "é"}
    assert run(template, context=first).context == first


def test_results_become_events(run):
    body = """
        results:
        - {severity: Normal, message: made it}
        - {severity: Warning, message: careful, reason: Old, target: CompositeAndClaim}
    """
    assert [MessageToDict(r) for r in run(meta("Results", body)).ok.results] == [
        {"severity": "SEVERITY_NORMAL", "message": "made it", "target": "TARGET_COMPOSITE"},
        {
            "severity": "SEVERITY_WARNING",
            "message": "careful",
            "reason": "Old",
            "target": "TARGET_COMPOSITE_AND_CLAIM",
        },
    ]


def test_a_templates_fatal_keeps_events_and_conditions_but_no_resource(run):
    template = thing("a") + meta(
        "Results", "results: [{severity: Normal, message: first}, {severity: Fatal, message: stop}]"
    )
    answer = run(template + meta("ClaimConditions", "conditions: [{type: Valid, status: False}]"))
    assert answer.fatal == "stop"
    assert [result.message for result in answer.message.results] == ["first", "stop"]
    assert (list(answer.conditions), list(answer.message.desired.resources)) == (["Valid"], [])


def test_an_operation_applies_named_resources_and_has_output(run):
    template = with_metadata(SHOW_VALUES, "name: a") + meta("Output", "data: {m: {a: 1}}")
    template += meta("Output", "data: {m: {b: 2}}")
    answer = run(template, operation=True, values=[{"source": "Inline", "inline": {"k": 1}}])
    assert (answer.value, plain(answer.ok.output)) == ({"k": 1}, {"m": {"a": 1, "b": 2}})
    assert answer.outcome.xr == ""


@pytest.mark.parametrize(
    ("template", "step", "expected"),
    [
        (thing("a", ready=True), {}, "ready, depends-on and hold cannot work"),
        (thing("a", depends_on="b"), {}, "ready, depends-on and hold cannot work"),
        (thing("a", hold="why"), {}, "ready, depends-on and hold cannot work"),
        (thing("a"), {"values": [{"source": "Composite"}]}, "remove the Composite layer"),
        (thing("a"), {}, "it has no metadata.name"),
        (DETAILS, {}, "an Operation has no XR"),
    ],
)
def test_what_an_operation_cannot_do_is_fatal(run, template, step, expected):
    assert expected in run(template, operation=True, **step).fatal


def test_null_map_values_and_empty_documents_are_left_out(run):
    template = with_metadata(
        thing("a", "a: null\nb: {c: null}\nd: [null, {e: null}]"), "labels: {l: null}\n  name: null"
    )
    template += "---\n#@ if False:\na: 1\n#@ end\n--- #@ {}\n---\n"
    assert run(template).resources == {"a": made(metadata={"labels": {}}, b={}, d=[None, {}])}


ONLY_OFFICIAL = "#@ def unused():\n.nan: 1\n#@ end\n"
OVERLAID = (
    '#@ load("@ytt:overlay", "overlay")\n'
    + thing("a")
    + "#@ def extra():\n#@ if/end False:\nspec: {}\n#@ end\n#@overlay/match by=overlay.all\n"
)


@pytest.mark.parametrize(
    "rest",
    [
        "#@overlay/merge\n---\n",
        "#@overlay/merge\n--- #@ extra()\n",
        "#@overlay/replace\n--- #@ extra()\n",
        "#@overlay/replace\n--- #@ {}\n",
        "#@overlay/replace via=lambda left, right: None\n---\n",
    ],
)
def test_an_overlay_that_gives_nothing_drops_no_resource(run, rest):
    expected = "inline.yml:15: this overlay gives nothing, so it empties the document at "
    assert run(OVERLAID + rest).fatal.startswith(expected + "inline.yml:2;")


def test_neither_does_one_in_a_library(run):
    in_library = {"_ytt_lib/app/app.yml": OVERLAID + "---\n"}
    template = '#@ load("@ytt:library", "library")\n#@ load("@ytt:template", "template")\n'
    template += '--- #@ template.replace(library.get("app").eval())\n'
    assert "this overlay gives nothing" in run(template, files=in_library).fatal


def test_an_overlay_may_remove_a_document_or_insert_nothing(run):
    assert run(OVERLAID + "#@overlay/remove\n---\n").resources == {}
    assert run(OVERLAID + "#@overlay/insert after=True\n--- #@ extra()\n").resources == {
        "a": made()
    }


@pytest.mark.slow
def test_templates_that_only_the_official_ytt_runs_are_guarded_too(embedded, ytt_binary):
    official, files = embedded.configured(ytt_binary=str(ytt_binary)), {"b.yml": ONLY_OFFICIAL}
    assert embedded(OVERLAID + "--- {}\n", files=files).fatal
    assert official(OVERLAID + "--- {}\n", files=files).resources == {"a": made()}
    assert (
        "a document is empty after the overlays" in official(OVERLAID + "---\n", files=files).fatal
    )


def test_every_scalar_keeps_its_type_and_value(run):
    body = 'k: 1\nm: {k: true}\nn2: {k: 1.5}\no: {k: "1"}\n'
    body += 'p: [0, false, "", 9007199254740992, -1e300]\n'
    body += f"long: {'x' * 20000}\né: 😀"
    resource = run(thing("a", body)).resources["a"]
    assert repr(resource["m"]) == "{'k': True}"
    assert resource == made(
        k=1,
        m={"k": True},
        n2={"k": 1.5},
        o={"k": "1"},
        p=[0, False, "", 2**53, -1e300],
        long="x" * 20000,
        é="😀",
    )


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            thing("b").replace("apiVersion", "apiversion"),
            'Thing "b": it has no apiVersion ("apiversion" is not it)',
        ),
        (thing("b").replace("kind: Thing", ""), 'document "b": it has no kind'),
        ("--- [1]\n", "document: it is an array"),
        (
            "---\napiVersion: v1\nkind: Pod\nmetadata: {name: p}\n",
            f'Pod "p": it has no name; add the annotation {NAME}',
        ),
        (thing("b").replace("ytt.fn", "gotemplating.fn"), "Thing: it has no name; add"),
        (thing("b").replace("resource-name", "resourcename"), "Thing: unknown annotation"),
        (
            thing("b").replace("Thing", "XR").replace(": b", ": null"),
            f"XR: the annotation {NAME} must be a string",
        ),
        (thing("1"), f"Thing: the annotation {NAME} must be a string"),
        (
            thing("b", dependson="a"),
            f'Thing "b": unknown annotation {PREFIX}dependson (did you mean "depends-on"?)',
        ),
        (
            thing("b", ready="soon"),
            f'Thing "b": the annotation {PREFIX}ready must be True, False or',
        ),
        (thing("b", hold=True), f'Thing "b": the annotation {PREFIX}hold must be a string'),
        (
            thing("b", depends_on="[a]"),
            f'Thing "b": the annotation {PREFIX}depends-on must be a string',
        ),
        (
            with_metadata(thing("b"), "name: My_Name"),
            'Thing "b": metadata.name "My_Name" is invalid',
        ),
        (with_metadata(thing("b"), "name: a:b"), 'Thing "b": metadata.name "a:b" is invalid'),
        (with_metadata(thing("b"), "name: " + "a" * 254), 'Thing "b": metadata.name "aaa'),
        (with_metadata(thing("b"), "name: 1"), 'Thing "b": metadata.name must be a string'),
        (
            with_metadata(thing("b"), "labels: {v: 1.0}"),
            'Thing "b": the label "v" must be a string',
        ),
        (with_metadata(thing("b"), "labels: [v]"), 'Thing "b": metadata.labels must be a map'),
        (
            thing("b", "    x: true").replace("\nx:", "\n    x:"),
            'Thing "b": the annotation "x" must be a string',
        ),
        (
            thing("b", "spec: {l: [{on: 1}]}"),
            'Thing "b": spec.l[0] has the key true, which is not a string',
        ),
        (thing("b", "spec: {80: {}}"), 'Thing "b": spec has the key 80'),
        (
            thing("b", "id: 9007199254740993"),
            'Thing "b": id is 9007199254740993, which Crossplane cannot',
        ),
        (thing("b", "x: [.inf]"), 'Thing "b": x[0] is inf'),
        (thing("b", "x: .nan"), 'Thing "b": x is nan'),
        (thing("b", 'x: #@ "é"[0]'), 'Thing "b": x is not valid UTF-8'),
        (xr_document("status: {x: .inf}"), "XR: status.x is inf"),
        (xr_document("status: 1"), "XR: status must be a map"),
        (
            xr_document(f"metadata: {{annotations: {{{PREFIX}hold: x}}}}"),
            f"XR: the annotation {PREFIX}hold has no meaning",
        ),
        (
            meta("Contxt", ""),
            'Contxt: meta.ytt.fn.crossplane.io/v1alpha1 has no such kind (did you mean "Context"?)',
        ),
        (meta("Context", "").replace("v1alpha1", "v1"), "Context: apiVersion must be"),
        (
            meta("ExtraResources", "").replace("v1alpha1", "v1"),
            "ExtraResources: apiVersion must be",
        ),
        (meta("Context", "date: {}"), 'Context: unknown field date (did you mean "data"?)'),
        (meta("Output", "data: 1"), "Output: data must be a map"),
        (
            meta("Results", "results: [{severity: warning, message: m}]"),
            "Results: results[0].severity must be",
        ),
        (
            meta("ClaimConditions", "conditions: [{type: Ready, status: True}]"),
            "ClaimConditions: conditions[0].type: Ready is reserved",
        ),
        (
            meta("CompositeConnectionDetails", "data: {k: a b!}"),
            "CompositeConnectionDetails: data.k is not base64",
        ),
        (
            meta("CompositeConnectionDetails", "stringData: {k: 1}"),
            "CompositeConnectionDetails: stringData.k must be a string",
        ),
    ],
    ids=lambda text: "" if "\n" in text else text[:50],
)
def test_a_mistake_is_fatal_and_names_the_document_and_its_line(run, document, expected):
    assert f"inline.yml:8: {expected}" in run(thing("a") + document).fatal


def test_all_mistakes_come_in_one_message(run):
    template = thing("a", "x: .inf") + "---\nkind: A\n" + with_metadata(thing("b"), "name: B")
    assert len(run(template).fatal.splitlines()) == 3


def test_an_rbac_name_may_hold_a_colon(run):
    template = with_metadata(thing("a"), "name: system:a.b").replace(
        "example.org", "rbac.authorization.k8s.io"
    )
    assert run(template).resources["a"]["metadata"] == {"name": "system:a.b"}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (
            thing("a", 'x: #@ "x" * 2200000') + thing("b", 'x: #@ "x" * 2100000'),
            "the response takes 4.1 MiB",
        ),
        (
            thing("a", 'x: #@ ["x" * 2200000] * 2'),
            'inline.yml:1: Thing "a": x alone is larger than',
        ),
    ],
    ids=["together", "alone"],
)
def test_a_response_past_4_mib_is_fatal(run, template, expected):
    answer = run(template)
    assert expected in answer.fatal
    assert 'Thing "a"' in answer.fatal
    assert len(answer.outcome.response) < 1000


def nested(depth):
    """A Struct deeper than the SDK's classes can write."""
    struct = b""
    for _ in range(depth):
        entry = wire.delimited(b"\x0a", b"k") + wire.delimited(
            b"\x12", wire.delimited(b"\x2a", struct)
        )
        struct = wire.delimited(b"\x0a", entry)
    return struct


def run_nested(run, depth):
    message = wire.Request.FromString(request(SHOW_VALUES).SerializeToString())
    spec = wire.Struct(fields=[{"key": "spec", "value": {"struct_value": nested(depth)}}])
    message.observed.composite.resource += spec.SerializeToString()
    message.desired.resources["old"].resource = nested(depth)
    return run.composer.run(message.SerializeToString())


def test_objects_may_nest_far_deeper_than_protobufs_default(run):
    outcome = run_nested(run, 90)
    # A response has its desired state where a request has the observed one.
    resources = wire.Request.FromString(outcome.response).observed.resources
    assert resources["old"].resource == nested(90)
    assert structs.decode(resources["out"].resource)["value"] == structs.decode(nested(90))


def test_nesting_past_the_limit_is_fatal(run):
    assert "more than 100 levels deep" in run_nested(run, 10_000).message
    for wrapped in '{"k": x}', "[x]":
        template = f"#@ x = 1\n#@ for _ in range(110):\n#@ x = {wrapped}\n#@ end\n"
        assert "more than 100 levels deep" in run(DATA + template + thing("a", "x: #@ x")).fatal
