"""Statuses as the controllers write them, and as people write them in fixtures."""

import pytest

from tests.compose.harness import thing

KINDS = {
    "apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet",
    "batch/v1": "Job CronJob",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
    "apiregistration.k8s.io/v1": "APIService",
    "apiextensions.crossplane.io/v1": "EnvironmentConfig CompositeResourceDefinition",
    "pkg.crossplane.io/v1": "Provider DeploymentRuntimeConfig",
    "policy/v1": "PodDisruptionBudget",
    "aws.m.upbound.io/v1beta1": "ProviderConfig ClusterProviderConfig Bucket",
}
API_VERSIONS = {kind: version for version, kinds in KINDS.items() for kind in kinds.split()}
NOON, EVENING = "2026-01-01T12:00:00Z", "2026-01-01T18:00:00Z"


def conditions(**given):
    """A value is True, False, or a status and a reason."""
    pairs = {
        type: value if isinstance(value, tuple) else (value, "") for type, value in given.items()
    }
    return {
        "conditions": [
            {"type": type, "status": str(status), "reason": reason}
            for type, (status, reason) in pairs.items()
        ]
    }


def counts(names, number=3):
    return {"observedGeneration": 2} | dict.fromkeys(names.split(), number)


PODS = "replicas readyReplicas availableReplicas"
NODES = "desiredNumberScheduled currentNumberScheduled updatedNumberScheduled"
SETTLED = {
    "Deployment": counts(f"{PODS} updatedReplicas")
    | conditions(Available=True, Progressing=(True, "NewReplicaSetAvailable")),
    "ReplicaSet": counts(f"{PODS} fullyLabeledReplicas"),
    "ReplicationController": counts(f"{PODS} fullyLabeledReplicas"),
    "StatefulSet": counts(f"{PODS} updatedReplicas currentReplicas")
    | {"currentRevision": "b", "updateRevision": "b"},
    "DaemonSet": counts(f"{NODES} numberReady numberAvailable"),
    "Pod": {"phase": "Running"} | conditions(Ready=True),
    "Job": conditions(Complete=True),
    "CronJob": {"lastScheduleTime": NOON, "lastSuccessfulTime": EVENING},
    "HorizontalPodAutoscaler": conditions(AbleToScale=True, ScalingActive=True),
    "PodDisruptionBudget": counts("expectedPods"),
    "Namespace": {"phase": "Active"},
    "PersistentVolumeClaim": {"phase": "Bound"},
    "CustomResourceDefinition": conditions(Established=True, NamesAccepted=True),
    "CompositeResourceDefinition": conditions(Established=True),
    "APIService": conditions(Available=True),
    "Provider": conditions(Installed=True, Healthy=True),
    "Bucket": conditions(Ready=True, Synced=True),
    "ProviderConfig": {"users": 1},
    **{kind: {} for kind in ("ConfigMap", "Service", "EnvironmentConfig")},
    **{kind: {} for kind in ("ClusterProviderConfig", "DeploymentRuntimeConfig")},
}
HALFWAY = {"currentRevision": "a", "currentReplicas": 2, "updatedReplicas": 1}


@pytest.fixture
def is_ready(embedded):
    """Whether the resource releases one that depends on it. A None drops a field of the status."""

    def ask(kind, status, spec=None, **metadata):
        observed = {
            "apiVersion": API_VERSIONS.get(kind, "v1"),
            "kind": kind,
            "metadata": {"generation": 2} | metadata,
            "spec": {"replicas": 3} if spec is None else spec,
            "status": {key: value for key, value in status.items() if value is not None},
        }
        first = thing("a").replace("example.org/v1", observed["apiVersion"]).replace("Thing", kind)
        answer = embedded(first + thing("b", depends_on="a"), observed={"a": observed})
        return "b" in answer.resources

    return ask


@pytest.mark.parametrize("kind", SETTLED)
def test_a_settled_resource_is_ready_until_it_changes_or_is_deleted(is_ready, kind):
    assert is_ready(kind, SETTLED[kind])
    assert not is_ready(kind, SETTLED[kind], deletionTimestamp=NOON)
    assert not is_ready(kind, SETTLED[kind] | {"observedGeneration": 1})


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("Deployment", {"updatedReplicas": 1}),
        ("Deployment", {"updatedReplicas": 1, "observedGeneration": None}),
        ("Deployment", {"updatedReplicas": None}),
        ("Deployment", {"availableReplicas": 2}),
        ("Deployment", {"readyReplicas": 2}),
        ("Deployment", {"replicas": 4}),
        ("Deployment", conditions(Available=False)),
        ("Deployment", conditions(Available=True, Progressing=(False, "ProgressDeadlineExceeded"))),
        ("Deployment", conditions(Available=True, Progressing=(True, "ReplicaSetUpdated"))),
        ("ReplicaSet", {"replicas": 4}),
        ("ReplicaSet", {"fullyLabeledReplicas": 2}),
        ("ReplicaSet", conditions(ReplicaFailure=True)),
        ("ReplicationController", {"availableReplicas": None}),
        ("StatefulSet", HALFWAY),
        ("StatefulSet", {"currentRevision": "a"}),
        ("StatefulSet", {"updatedReplicas": 1}),
        ("StatefulSet", {"currentReplicas": None, "updatedReplicas": None}),
        ("StatefulSet", {"replicas": 4}),
        ("DaemonSet", {"updatedNumberScheduled": None}),
        ("DaemonSet", {"numberAvailable": 2}),
        ("DaemonSet", {"currentNumberScheduled": 2}),
        ("Pod", {"phase": "Failed"}),
        ("Job", conditions(Complete=True, Failed=True)),
        ("Job", conditions(Suspended=True)),
        ("CronJob", {"lastSuccessfulTime": None}),
        ("CronJob", {"lastScheduleTime": EVENING, "lastSuccessfulTime": NOON}),
        ("HorizontalPodAutoscaler", conditions(AbleToScale=(False, "FailedGetScale"))),
        ("HorizontalPodAutoscaler", conditions(ScalingActive=(False, "FailedGetResourceMetric"))),
        ("HorizontalPodAutoscaler", {"conditions": None, "desiredReplicas": 0}),
        ("Namespace", {"phase": "Terminating"}),
        ("CustomResourceDefinition", conditions(Established=True, NamesAccepted=False)),
        ("Provider", conditions(Installed=True, Healthy=False)),
        ("ProviderConfig", conditions(Ready=False)),
        ("Bucket", conditions(Ready=True, Reconciling=True)),
        ("Bucket", conditions(Ready=True, Stalled=True)),
        ("Bucket", conditions(Synced=True)),
    ],
)
def test_one_thing_that_speaks_against_a_resource_makes_it_unready(is_ready, kind, change):
    assert not is_ready(kind, SETTLED[kind] | change)


@pytest.mark.parametrize(
    ("kind", "spec", "change", "expected"),
    [
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}, HALFWAY, True),
        ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 2}}}, HALFWAY, True),
        ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 1}}}, HALFWAY, False),
        ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 0}}}, HALFWAY, False),
        ("Deployment", {"replicas": 0}, dict.fromkeys(f"{PODS} updatedReplicas".split()), True),
        ("Pod", {"restartPolicy": "Never"}, {}, False),
        ("Pod", {"restartPolicy": "Never"}, {"phase": "Succeeded"} | conditions(Ready=False), True),
        ("CronJob", {"suspend": True}, {"lastSuccessfulTime": None}, True),
        ("CronJob", {}, {"lastSuccessfulTime": None, "active": [{"name": "j"}]}, True),
        ("CronJob", {}, {"lastSuccessfulTime": None, "lastScheduleTime": None}, True),
        ("HorizontalPodAutoscaler", {}, conditions(ScalingActive=(False, "ScalingDisabled")), True),
        ("Bucket", {}, {"observedGeneration": "5f7c"}, True),
    ],
)
def test_a_state_that_the_spec_asks_for_is_no_fault(is_ready, kind, spec, change, expected):
    assert is_ready(kind, SETTLED[kind] | change, {"replicas": 3} | spec) == expected


@pytest.mark.parametrize("kind", SETTLED)
def test_a_fixture_with_only_a_ready_condition_is_ready(is_ready, kind):
    assert is_ready(kind, conditions(Ready=True))


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("Deployment", conditions(Available=True)),
        ("Deployment", {"availableReplicas": 3, "replicas": 3}),
        ("Deployment", {"readyReplicas": 3} | conditions(Available=True)),
        ("StatefulSet", {"readyReplicas": 3}),
        ("DaemonSet", {"desiredNumberScheduled": 2, "numberReady": 2}),
        ("HorizontalPodAutoscaler", {}),
    ],
)
@pytest.mark.parametrize("spec", [{"replicas": 3}, {}])
def test_a_fixture_need_not_have_every_count(is_ready, kind, status, spec):
    assert is_ready(kind, status, spec)
