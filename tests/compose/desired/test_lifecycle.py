import copy

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.compose.harness import PREFIX, READY, XP, made, request, text, thing, xr_document

TRUE, FALSE = fnv1.READY_TRUE, fnv1.READY_FALSE
WAITING = "ResourcesWaiting"
MANAGER = "apiextensions.crossplane.io/composed/1a2b"
XR_IS_READY = xr_document(f"metadata: {{annotations: {{{PREFIX}ready: True}}}}")

NETWORK = (
    XP
    + XR_IS_READY
    + text("""
    #@ vpc_id = xp.observed("vpc", "status.id")
    #@ subnet_id = xp.observed("subnet", "status.id")
    ---
    apiVersion: example.org/v1
    kind: VPC
    metadata:
      annotations: #@ xp.annotations("vpc")
    spec: {cidr: 10.0.0.0/16}
    ---
    apiVersion: example.org/v1
    kind: Subnet
    metadata:
      name: #@ "in-{}".format(vpc_id)
      labels: {tier: private}
      annotations: #@ xp.annotations("subnet", needs={"the VPC's ID": vpc_id})
    spec:
      vpc: #@ vpc_id
      #@ if/end vpc_id:
      arn: #@ "arn:" + vpc_id
    ---
    apiVersion: example.org/v1
    kind: Database
    metadata:
      annotations: #@ xp.annotations("db", ["vpc", "subnet"], {"the subnet's ID": subnet_id})
    spec:
      subnets:
      - #@ subnet_id
    ---
    apiVersion: example.org/v1
    kind: App
    metadata:
      annotations: #@ xp.annotations("app", depends_on=["db"])
""")
)


def field_set(value):
    if not isinstance(value, dict):
        return {}
    return {f"f:{key}": field_set(item) for key, item in value.items()}


def in_cluster(name, desired, status):
    """A desired resource once Crossplane has applied it and a provider has added to it."""
    applied = copy.deepcopy(desired)
    metadata = applied["metadata"]
    metadata["generateName"] = "demo-"
    metadata.setdefault("annotations", {})["crossplane.io/composition-resource-name"] = name
    metadata.setdefault("labels", {})["crossplane.io/composite"] = "demo"
    owned = field_set(applied)
    owned["f:metadata"].pop("f:name", None)
    owned["f:metadata"]["f:ownerReferences"] = {'k:{"uid":"xr"}': {}}
    metadata.setdefault("name", f"demo-{name}")
    metadata["annotations"]["crossplane.io/external-name"] = "late"
    metadata["ownerReferences"] = [{"uid": "xr", "controller": True}]
    metadata["managedFields"] = [
        {"manager": MANAGER, "operation": "Apply", "fieldsV1": owned},
        {"manager": "provider", "operation": "Update", "fieldsV1": {"f:spec": {"f:late": {}}}},
    ]
    applied.setdefault("spec", {})["late"] = "initialised"
    return applied | {"status": status}


def all_up(resources):
    return {
        name: in_cluster(name, each, READY["status"] | {"id": f"{name}-1"})
        for name, each in resources.items()
    }


def test_a_composition_from_first_reconcile_to_lost_status(run):
    first = run(NETWORK)
    assert (list(first.resources), first.composite.ready) == (["vpc"], FALSE)
    assert first.conditions[WAITING].status == fnv1.STATUS_CONDITION_TRUE
    assert first.conditions[WAITING].message == (
        "app waits for db; db is held: waiting for the subnet's ID; "
        "subnet is held: waiting for the VPC's ID"
    )

    second = run(NETWORK, observed=all_up(first.resources))
    assert (sorted(second.resources), second.composite.ready) == (["subnet", "vpc"], FALSE)

    observed = all_up(second.resources)
    observed["subnet"]["status"] = {"id": "subnet-1"}
    half_ready = run(NETWORK, observed=observed)
    assert half_ready.resources == second.resources
    assert "db waits for subnet" in half_ready.conditions[WAITING].message

    third = run(NETWORK, observed=all_up(second.resources))
    assert (sorted(third.resources), third.composite.ready) == (["db", "subnet", "vpc"], FALSE)

    was_waiting = {"status": {"conditions": [{"type": WAITING, "status": "True"}]}}
    all_ready = run(NETWORK, observed=all_up(third.resources), xr=was_waiting)
    assert (len(all_ready.resources), all_ready.composite.ready) == (4, TRUE)
    assert all_ready.conditions[WAITING].status == fnv1.STATUS_CONDITION_FALSE
    assert not all_ready.ok.HasField("context")

    lost = {name: in_cluster(name, each, {}) for name, each in all_ready.resources.items()}
    status_lost = run(NETWORK, observed=lost)
    assert status_lost.resources == all_ready.resources
    assert status_lost.composite.ready == FALSE


NAMES = "abcde"
STATUSES = st.sampled_from([None, {}, READY["status"], {"id": 1}, READY["status"] | {"id": 1}])


@st.composite
def compositions(draw):
    template = XP
    for index, name in enumerate(NAMES):
        before = st.lists(st.sampled_from(["earlier", *NAMES[:index]]), max_size=2)
        needs = ", ".join(
            f'"{other}": xp.observed("{other}", "status.id")' for other in set(draw(before))
        )
        ready = draw(st.sampled_from([None, True, False]))
        template += "---\napiVersion: example.org/v1\nkind: Thing\nmetadata:\n  annotations: "
        template += f'#@ xp.annotations("{name}", {draw(before)}, {{{needs}}}, {ready})\n'
        template += f"spec:\n  own: {name}\n  needs: #@ {{{needs}}} or None\n"
    return template


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    template=compositions(),
    existing=st.sets(st.sampled_from(NAMES)),
    states=st.lists(
        st.fixed_dictionaries(dict.fromkeys(["earlier", *NAMES], STATUSES)), min_size=2, max_size=5
    ),
    managed=st.booleans(),
)
def test_no_sequence_of_observed_states_drops_an_existing_resource(
    run, template, existing, states, managed
):
    applied = {name: made(spec={"own": name}) for name in existing}
    for statuses in states:
        # A status of None stands for a resource that somebody deleted.
        applied = {name: each for name, each in applied.items() if statuses[name] is not None}
        observed = {name: in_cluster(name, each, statuses[name]) for name, each in applied.items()}
        for each in () if managed else observed.values():
            del each["metadata"]["managedFields"]
        answer = run(template, observed=observed, desired={"earlier": made(spec={"own": "x"})})
        desired = answer.resources
        assert desired.keys() >= observed.keys() | {"earlier"}
        for name, before in applied.items():
            assert desired[name]["spec"].items() >= before["spec"].items()
        if len(desired) <= len(NAMES):
            assert answer.composite.ready == FALSE
        applied = desired


@pytest.mark.parametrize(
    ("annotation", "observed", "created"),
    [
        ({}, None, False),
        ({}, made(), False),
        ({}, made(**READY), True),
        ({"ready": "Unspecified"}, made(**READY), True),
        ({"ready": True}, None, False),
        ({"ready": True}, made(), True),
        ({"ready": False}, made(**READY), False),
    ],
)
def test_a_dependency_must_be_observed_and_ready(run, annotation, observed, created):
    observed = {"a": observed} if observed else {}
    dependent = thing("b", depends_on='" a, a,"')
    assert (
        "b" in run(dependent + thing("a", **annotation), observed=observed).resources
    ) == created

    earlier = request(dependent, observed=observed, desired={"a": made()})
    earlier.desired.resources["a"].ready = {True: TRUE, False: FALSE}.get(
        annotation.get("ready"), 0
    )
    assert ("b" in run(earlier).resources) == created


def conditions(**statuses):
    return {
        "conditions": [{"type": name, "status": str(value)} for name, value in statuses.items()]
    }


@pytest.mark.parametrize(
    ("api_version", "kind", "spec", "unready", "ready"),
    [
        ("v1", "ConfigMap", {}, None, {}),
        ("rbac.authorization.k8s.io/v1", "Role", {}, None, {}),
        ("example.org/v1", "ConfigMap", {}, {}, conditions(Ready=True)),
        ("v1", "Namespace", {}, {"phase": "Terminating"}, {"phase": "Active"}),
        ("v1", "Service", {}, None, {}),
        (
            "v1",
            "Service",
            {"type": "LoadBalancer"},
            {"loadBalancer": {}},
            {"loadBalancer": {"ingress": [{}]}},
        ),
        ("v1", "PersistentVolumeClaim", {}, {"phase": "Pending"}, {"phase": "Bound"}),
        ("v1", "Pod", {}, conditions(Ready=False), {"phase": "Succeeded"}),
        ("apps/v1", "Deployment", {}, conditions(Available=False), conditions(Available=True)),
        (
            "apps/v1",
            "Deployment",
            {"replicas": 2},
            {"availableReplicas": 1},
            {"availableReplicas": 2},
        ),
        ("apps/v1", "StatefulSet", {}, {}, {"readyReplicas": 1}),
        (
            "apps/v1",
            "DaemonSet",
            {},
            {"desiredNumberScheduled": 0, "numberReady": 0},
            {"desiredNumberScheduled": 2, "numberReady": 2},
        ),
        ("batch/v1", "Job", {}, conditions(Failed=True), conditions(Complete=True)),
        ("networking.k8s.io/v1", "Ingress", {}, {}, {"loadBalancer": {"ingress": [{}]}}),
    ],
)
def test_a_built_in_kind_has_its_usual_check(embedded, api_version, kind, spec, unready, ready):
    for status, expected in (unready, False), (ready, True):
        if status is not None:
            observed = {
                "a": {"apiVersion": api_version, "kind": kind, "spec": spec, "status": status}
            }
            first = thing("a").replace("example.org/v1", api_version).replace("Thing", kind)
            answer = embedded(first + thing("b", depends_on="a"), observed=observed)
            assert ("b" in answer.resources) == expected


def test_an_unknown_dependency_or_a_cycle_is_fatal(run):
    message = run(thing("bucket") + thing("b", depends_on="bucktet")).fatal
    assert 'inline.yml:8: Thing "b": it depends on "bucktet"' in message
    assert '(did you mean "bucket"?)' in message
    cycle = thing("a", depends_on="b") + thing("b", depends_on="c") + thing("c", depends_on="a")
    assert "a -> b -> c -> a" in run(cycle, observed=dict.fromkeys("abc", made())).fatal
    assert "a -> a" in run(thing("a", depends_on="a")).fatal


def test_withholding_never_removes_an_earlier_steps_resource(run):
    template = thing("a", "v: 2", hold="why") + thing("b", "v: 2", depends_on="a")
    earlier = {"a": made(v=1), "b": made(v=1)}
    assert run(template, desired=earlier).resources == earlier


def test_a_held_resource_is_sent_as_crossplane_last_applied_it(run):
    owned = {
        "f:spec": {
            "f:atomic": {},
            "f:map": {".": {}, "f:ours": {}},
            "f:ports": {'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:name": {}}},
            "f:set": {'v:"ours"': {}},
            "f:gone": {},
        }
    }
    spec = {
        "atomic": {"a": [1]},
        "map": {"ours": "é", "theirs": 2},
        "ports": [
            {"port": 9, "protocol": "TCP"},
            {"port": 80, "protocol": "TCP", "name": "web", "nodePort": 3},
        ],
        "set": ["theirs", "ours"],
        "theirs": 1,
    }
    managed = [
        {"manager": MANAGER, "operation": "Apply", "fieldsV1": owned},
        {
            "manager": MANAGER,
            "operation": "Apply",
            "subresource": "status",
            "fieldsV1": {"f:status": {}},
        },
        {"manager": "kubectl", "operation": "Apply", "fieldsV1": {"f:spec": {"f:theirs": {}}}},
    ]
    observed = made(metadata={"name": "n", "managedFields": managed}, spec=spec, status={"a": 1})
    answer = run(thing("a", "spec: {theirs: 0, new: .inf}", hold="why"), observed={"a": observed})
    assert answer.resources["a"] == made(
        spec={
            "atomic": {"a": [1]},
            "map": {"ours": "é"},
            "ports": [{"port": 80, "protocol": "TCP", "name": "web"}],
            "set": ["ours"],
        }
    )


def test_without_managed_fields_the_documents_fields_keep_their_observed_values(run):
    template = thing("a", "spec: {id: null, size: 2, list: [], new: 1, empty: {}}", hold="why")
    spec = {"id": "i", "size": 1, "list": [1], "late": 1, "empty": {"late": 1}}
    answer = run(template, observed={"a": made(metadata={"name": "n"}, spec=spec, **READY)})
    assert answer.resources["a"] == made(spec={"id": "i", "size": 1, "list": [1], "empty": {}})


@pytest.mark.parametrize("managed", [True, False])
def test_a_held_secret_keeps_its_string_data(run, managed):
    owned = {"f:stringData": {"f:password": {}}, "f:data": {"f:raw": {}}}
    metadata = {
        "managedFields": [{"manager": MANAGER, "operation": "Apply", "fieldsV1": owned}] * managed
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {}}
    observed = secret | {
        "metadata": metadata,
        "data": {"password": "cMOk", "raw": "/w==", "x": "eA=="},
    }
    template = thing("a", "stringData: {password: null}\ndata: {raw: null}", hold="why")
    template = template.replace("example.org/v1", "v1").replace("Thing", "Secret")
    expected = secret | {"stringData": {"password": "pä"}, "data": {"raw": "/w=="}}
    assert run(template, observed={"a": observed}).resources["a"] == expected


def test_auto_ready_gives_observed_readiness_where_there_is_no_annotation(run):
    template = thing("up") + thing("down") + thing("new") + thing("not", ready=False)
    template += thing("left", ready="Unspecified")
    observed = dict.fromkeys(["up", "not", "left", "earlier"], made(**READY)) | {"down": made()}
    given = {"observed": observed, "desired": {"earlier": made()}}
    expected = {"up": TRUE, "down": 0, "new": 0, "not": FALSE, "left": 0, "earlier": 0}
    assert run(template, **given, autoReady=True).readiness == expected
    assert run(template, **given).readiness == expected | {"up": 0}


def after(answer, given):
    given.desired.CopyFrom(answer.ok.desired)
    given.context.CopyFrom(answer.ok.context)
    return given


def test_a_later_step_knows_what_an_earlier_one_withheld(run):
    first = run(thing("a", hold="why"), context={"k": 1})
    second = run(after(first, request(thing("b", depends_on="a") + XR_IS_READY)))
    assert (second.resources, second.composite.ready) == ({}, FALSE)
    assert second.conditions[WAITING].message == "a is held: why; b waits for a"
    assert run(after(first, request(XR_IS_READY))).composite.ready == FALSE
    assert run(after(first, request(thing("a")))).context == {"k": 1}


@pytest.mark.parametrize("capabilities", [[], [fnv1.CAPABILITY_CAPABILITIES]])
@pytest.mark.parametrize("spec", [{}, {"compositionRef": {"name": "c"}}, {"crossplane": {}}])
def test_while_something_waits_one_resource_is_unready_too(run, spec, capabilities):
    """The XR's own readiness is lost before Crossplane 1.18, and to a later step on the Go SDK."""
    template = thing("a", ready=True) + thing("b", hold="why")
    given = {"spec": spec, "observed": {"a": made()}, "capabilities": capabilities}
    first = run(template, **given)
    assert first.readiness == {"a": FALSE}
    assert run(template + thing("c"), **given).readiness == {"a": TRUE, "c": FALSE}
    second = run(after(first, request(thing("c", depends_on="a"), **given)))
    assert second.readiness == {"a": TRUE, "c": FALSE}
    assert run(after(first, request(thing("b"), **given))).readiness == {"a": TRUE, "b": 0}
