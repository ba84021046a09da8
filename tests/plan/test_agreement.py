"""Planning an edit on a simulated end state gives the changes that simulating the edit gives."""

import copy
import json
import random

import pytest
import yaml

from function.plan.model import HIDDEN
from tests.cli.authoring import run, write
from tests.local.simulating import compose, simulate
from tests.local.trees import api, child, status
from tests.plan.fleets import dump

KEY = "crossplane.io/composition-resource-name"
LEVELS = "App", "Net", "Zone"
NAMES = "abcde"


def value(chance, level):
    """No provider acts in a plan, so all that the templates read is written by templates."""
    choices = ['"red"', '"green"', "data.values.size", 'xp.get(xp.xr, "status.mode", "none")']
    choices += ['xp.observed("inner", "status.mode", "none")'] * (level != "Zone")
    return chance.choice(choices)


def resource(chance, level):
    data = {key: value(chance, level) for key in chance.sample("uvw", chance.randint(1, 3))}
    gate = (
        chance.random() < 0.4 and f'{value(chance, level)} != "{chance.choice(["red", "green"])}"'
    )
    return {"data": data, "gate": gate, "protect": chance.random() < 0.15}


def mode(chance, level):
    return chance.choice([each for _ in range(9) if "xp.xr" not in (each := value(chance, level))])


def platform(chance):
    return {
        level: {
            "resources": {name: resource(chance, level) for name in chance.sample(NAMES, 3)},
            "mode": mode(chance, level),
            "inner": level != "Zone" and chance.choice(['"red"', '"green"', "data.values.size"]),
        }
        for level in LEVELS
    }


def edited(chance, before):
    after = copy.deepcopy(before)
    for _ in range(chance.randint(1, 3)):
        each = after[level := chance.choice(LEVELS)]
        match chance.choice(["put", "put", "drop", "mode", "mode", "inner"]):
            case "put":
                each["resources"][chance.choice(NAMES)] = resource(chance, level)
            case "drop":
                each["resources"].pop(chance.choice(NAMES), None)
            case "mode":
                each["mode"] = mode(chance, level)
            case "inner" if level != "Zone":
                each["inner"] = chance.choice([False, '"red"', '"green"'])
    return after


def write_platform(levels):
    for level, below in zip(LEVELS, (*LEVELS[1:], None), strict=True):
        each = levels[level]
        documents = [status(mode=each["mode"])]
        if each["inner"]:
            documents.append(child("inner", below, f"size: #@ {each['inner']}"))
        for name, it in each["resources"].items():
            data = "".join(f"  {key}: #@ {text}\n" for key, text in it["data"].items())
            marks = f'xp.annotations("{name}", protect={it["protect"]})'
            documents.append(
                f"#@ if/end {it['gate'] or True}:\n---\napiVersion: v1\nkind: ConfigMap\n"
                f"metadata:\n  annotations: #@ {marks}\ndata:\n{data}"
            )
        compose(*documents) if level == "App" else api(level, *documents)


def end_state(*flags):
    result = simulate("--compositions=apis", "--yaml", *flags)
    assert result.exit_code == 0, result.output
    return list(yaml.safe_load_all(result.stdout))


def by_path(objects):
    by_uid = {each["metadata"]["uid"]: each for each in objects}

    def path(found):
        owners = found["metadata"].get("ownerReferences")
        above = path(by_uid[owners[0]["uid"]]) if owners else None
        return () if above is None else (*above, found["metadata"]["annotations"][KEY])

    return {path(each): each for each in objects}


def content(found):
    fields = {f"data.{key}": text for key, text in found.get("data", {}).items()}
    return fields | ({"spec.size": found["spec"]["size"]} if "spec" in found else {})


def differing(old, new):
    return {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}


def simulated_changes(before, after):
    old, new = by_path(before), by_path(after)
    found = dict.fromkeys(old.keys() - new.keys(), "delete")
    for path, each in new.items():
        if fields := differing(content(old.get(path, {})), content(each)):
            found[path] = fields
        modes = tuple(it.get("status", {}).get("mode") for it in (old.get(path, {}), each))
        if modes[0] != modes[1]:
            found[*path, "(status)"] = {"status.mode": modes}
    return found


def planned_changes(before):
    """The dump has no revisions, so the plan hides an old value that nothing accounts for."""
    result = run("plan", "composition.yaml", "apis", "--from=cluster.yaml", "--output=json")
    assert result.exit_code == 0, result.output
    old, found = by_path(before), {}
    for xr in json.loads(result.stdout)["xrs"]:
        for change in sorted(xr["changes"], key=lambda it: it["action"] != "delete"):
            path = (*filter(None, xr.get("path", "").split("/")), change["name"])
            had = content(old.get(path, {}))
            fields = {
                key: (had[key] if each["from"] == HIDDEN else each["from"], each["to"])
                for each in change["fields"]
                if not (key := each["path"]).startswith("metadata.")
            }
            if found.pop(path, None) == "delete":
                # What is deleted and then made again is one object to the simulation's end state.
                fields = differing(had, {key: to for key, (_, to) in fields.items()})
            if change["action"] in ("delete", "unknown") or fields:
                found[path] = fields or change["action"]
    return found


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 120))]
)
def test_a_plan_has_the_changes_of_a_simulation(seed):
    chance = random.Random(seed)
    write(
        "xr.yaml", "{apiVersion: example.org/v1, kind: App, metadata: {name: a}, spec: {size: red}}"
    )
    write_platform(levels := platform(chance))
    before = end_state()
    for each in before:
        if each["kind"] in LEVELS:
            each["spec"].setdefault("compositionRef", {"name": "apps"})
    dump(before)
    write_platform(edited(chance, levels))
    assert planned_changes(before) == simulated_changes(before, end_state("-o", "cluster.yaml"))
