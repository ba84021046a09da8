"""Inputs of function-environment-configs, and the environment that each gives.

`make test` holds the stand-in to these values, and `make e2e` the real program.
"""

FATAL = "a Fatal result"
XR = {
    "apiVersion": "example.org/v1",
    "kind": "App",
    "metadata": {"name": "shop", "labels": {"example.org/stage": "prod"}},
    "spec": {"stage": "prod", "count": 2, "empty": ""},
}


def config(name, data, **labels):
    found = {"apiVersion": "apiextensions.crossplane.io/v1beta1", "kind": "EnvironmentConfig"}
    found["metadata"] = {"name": name, "labels": labels}
    return found if data is None else found | {"data": data}


BASE = {"region": "eu", "net": {"cidr": "10/8", "zones": ["a", "b"]}, "next": "gold"}
PROD = {"net": {"zones": ["c"], "nat": True}, "region": None}
CONFIGS = [
    config("base", BASE),
    config("prod", PROD, stage="prod"),
    config("flat", {"net": "none"}),
    config("bare", None),
    config("gold", {"tier": "gold"}, tier="gold"),
    config("team-a", {"rank": 10, "last": "a", "a": 1}, team="yes"),
    config("team-b", {"rank": 9, "last": "b", "b": 1, "mixed": "x"}, team="yes"),
    config("team-c", {"last": "c", "c": 1, "mixed": 1}, team="yes"),
]
TEAMS = {"a": 1, "b": 1, "c": 1}
TEAM = {"key": "team", "type": "Value", "value": "yes"}


def step_input(spec):
    found = {"apiVersion": "environmentconfigs.fn.crossplane.io/v1beta1", "kind": "Input"}
    return found | {"spec": spec}


def data(context):
    """None if the context has no environment."""
    found = context.get("apiextensions.crossplane.io/environment")
    return found and {key: found[key] for key in found.keys() - {"apiVersion", "kind"}}


def named(name, **more):
    return {"type": "Reference", "ref": {"name": name}, **more}


def selected(*labels, **more):
    return {"type": "Selector", "selector": {"matchLabels": list(labels), **more}}


def teams(**more):
    return selected(TEAM, mode="Multiple", **more)


def from_xr(path, **more):
    return {"key": "stage", "type": "FromCompositeFieldPath", "valueFromFieldPath": path, **more}


def spec(*entries, **more):
    return {"environmentConfigs": list(entries), **more}


OPTIONAL = {"fromFieldPathPolicy": "Optional"}
CHAINED = {"key": "tier", "type": "FromEnvironmentFieldPath", "valueFromFieldPath": "next"}
CASES = {
    "one": (spec(named("base")), BASE),
    "no types": (
        spec(
            {"ref": {"name": "gold"}},
            selected({"key": "stage", "valueFromFieldPath": "spec.stage"}),
        ),
        PROD | {"tier": "gold"},
    ),
    "maps merge and arrays replace": (
        spec(named("base"), named("prod")),
        BASE | {"region": None, "net": {"cidr": "10/8", "zones": ["c"], "nat": True}},
    ),
    "a scalar replaces a map": (spec(named("base"), named("flat")), BASE | {"net": "none"}),
    "a map replaces a scalar": (spec(named("flat"), named("base")), BASE),
    "no data": (spec(named("bare"), named("gold")), FATAL),
    "defaults": (
        spec(named("flat"), defaultData={"net": {"a": 1}, "size": 2}),
        {"net": "none", "size": 2},
    ),
    "defaults and an empty list": (spec(defaultData={"size": 2}), None),
    "defaults and no list": ({"defaultData": {"size": 2}}, None),
    "absent": (spec(named("absent")), FATAL),
    "absent and optional": (
        spec(named("absent"), named("gold"), policy={"resolution": "Optional"}),
        {"tier": "gold"},
    ),
    "to a field": (
        spec(named("gold", toFieldPath="a.b"), named("flat", toFieldPath="a")),
        {"a": {"b": {"tier": "gold"}, "net": "none"}},
    ),
    "two to one field": (
        spec(named("base", toFieldPath="a"), named("gold"), named("flat", toFieldPath="a")),
        {"a": BASE | {"net": "none"}, "tier": "gold"},
    ),
    "a label from the XR": (spec(selected(from_xr("metadata.labels[example.org/stage]"))), PROD),
    "a label from no field": (spec(selected(from_xr("spec.absent"))), FATAL),
    "a label from a number": (spec(selected(from_xr("spec.count"))), FATAL),
    "an empty label": (spec(selected(from_xr("spec.empty"))), FATAL),
    "only an optional label": (spec(selected(from_xr("spec.absent", **OPTIONAL))), None),
    "an optional label beside another": (
        spec(selected(from_xr("spec.absent", **OPTIONAL), TEAM, mode="Multiple", maxMatch=1)),
        {"rank": 10, "last": "a", "a": 1},
    ),
    "a label from the environment": (
        spec(named("base"), selected(CHAINED | OPTIONAL)),
        BASE | {"tier": "gold"},
    ),
    "a label from the defaults": (
        spec(selected(CHAINED | OPTIONAL), named("flat"), defaultData={"next": "gold"}),
        {"next": "gold", "tier": "gold", "net": "none"},
    ),
    "a required label from the environment": (spec(named("base"), selected(CHAINED)), FATAL),
    "several for a single one": (spec(selected(TEAM)), FATAL),
    "none for a single one, and optional": (
        spec(selected(TEAM | {"value": "no"}), policy={"resolution": "Optional"}),
        FATAL,
    ),
    "several": (spec(teams()), TEAMS | {"rank": 9, "last": "c", "mixed": 1}),
    "none of several": (spec(selected(TEAM | {"value": "no"}, mode="Multiple")), {}),
    "sorted by a number": (
        spec(teams(sortByFieldPath="data.rank")),
        TEAMS | {"rank": 10, "last": "a", "mixed": "x"},
    ),
    "sorted by mixed types": (spec(teams(sortByFieldPath="data.mixed")), FATAL),
    "at most two": (
        spec(teams(maxMatch=2)),
        {"rank": 9, "last": "b", "a": 1, "b": 1, "mixed": "x"},
    ),
    "at least four": (spec(teams(minMatch=4)), FATAL),
}
