"""Plans many kinds of edit, applies them, and compares each plan with what Crossplane then did.

Each edit has a Composition and an XR of its own, so all go through the control plane side by side.
The plans run as a user who has only the ClusterRole of docs/plan.md.
"""

import json
import os
import textwrap
from types import SimpleNamespace

import pytest
import yaml

from function.compose.observed.marks import ATTEMPT
from function.kube.objects import identity
from tests.cli.authoring import LOADS
from tests.docs.pages import tokens
from tests.e2e.cluster.edits import DEFINITIONS, EDITS, GROUP, LOOKUP, NAMESPACE
from tests.e2e.cluster.planned import Added, as_planned, content
from tests.e2e.control_plane import go_templating
from tests.e2e.kubernetes import Cluster, condition
from tests.e2e.lives import go
from tests.e2e.programs import FUNCTION_YTT, ROOT, attempt, eventually
from tests.plan.fleets import secret

KEY = "crossplane.io/composition-resource-name"
KINDS = [f"{plural}.v1.{GROUP}" for plural in ("sites", "xshops", "things", "gadgets")]
KINDS += ["deployments", "services", "secrets", "configmaps", "usages.protection.crossplane.io"]
PAUSED = "crossplane.io/paused=true"
UNREACHED = ("pinned", "paused")
HERE = {"namespace": NAMESPACE}


def composition(name, template, more):
    given = {"apiVersion": "ytt.fn.crossplane.io/v1beta1", "kind": "YTT", "source": "Inline"}
    step = {"step": "main", "functionRef": {"name": "function-ytt"}}
    kind = "XShop" if EDITS[name].is_claim else "Site"
    spec = {"compositeTypeRef": {"apiVersion": f"{GROUP}/v1", "kind": kind}}
    spec |= {"writeConnectionSecretsToNamespace": NAMESPACE} if EDITS[name].is_claim else {}
    return {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": f"plan-{name}"},
        "spec": spec
        | {"pipeline": [step | {"input": given | {"inline": LOADS + template} | more}]},
    }


def first_composition(name):
    found = composition(name, EDITS[name].before, {})
    if template := EDITS[name].go_template:
        found["spec"]["pipeline"] = [{"step": "main"} | go(textwrap.dedent(template))]
    return found


def xr(name, spec=None):
    edit = EDITS[name]
    machinery = {"compositionRef": {"name": f"plan-{name}"}} | edit.machinery
    return {
        "apiVersion": f"{GROUP}/v1",
        "kind": "Shop" if edit.is_claim else "Site",
        "metadata": {"name": name} | HERE,
        "spec": (spec or {}) | (machinery if edit.is_claim else {"crossplane": machinery}),
    }


def machinery(found):
    return found["spec"].get("crossplane", found["spec"])


class Snapshot:
    """The cluster's objects at one moment, as kubectl prints them."""

    def __init__(self, cluster):
        flags = "--namespace", NAMESPACE, "--show-managed-fields", "--output=json"
        self.items = json.loads(cluster.kubectl("get", ",".join(KINDS), *flags))["items"]
        self.by_name = {(found["kind"], identity(found).name): found for found in self.items}
        self.xrs = {
            machinery(found)["compositionRef"]["name"].removeprefix("plan-"): found
            for found in self.items
            if found["kind"] in ("Site", "XShop")
        }

    def composed(self, name):
        """By key, with the version at which the XR refers to each."""
        objects = [
            found | {"apiVersion": reference["apiVersion"]}
            for reference in machinery(self.xrs[name]).get("resourceRefs", ())
            if (found := self.by_name.get((reference["kind"], reference["name"])))
        ]
        return {found["metadata"]["annotations"][KEY]: found for found in objects}

    def has_reconciled(self, name):
        """A reconcile also fails for a moment while Crossplane checks a new revision."""
        if name == "in-use":  # A refusal is a conflict, which is retried and sets no condition.
            return ATTEMPT in self.composed(name)["a"]["metadata"]["annotations"]
        found, fatal = self.xrs[name], EDITS[name].fatal
        synced = condition(found, "Synced")
        has_ended = fatal in synced.get("message", "") if fatal else synced["status"] == "True"
        return has_ended and synced["observedGeneration"] == found["metadata"]["generation"]


def reader(cluster, folder):
    """A kubeconfig for a user with the manual's role, for this test's group."""
    blocks = [token.content for token in tokens(ROOT / "docs/plan.md") if token.type == "fence"]
    [text] = [block for block in blocks if "kind: ClusterRole\n" in block]
    role = yaml.safe_load(text.replace("example.org", GROUP))
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"get", "list"}
    cluster.apply(role)
    cluster.kubectl("create", "serviceaccount", "reader", "-n", NAMESPACE)
    binding = f"--clusterrole={role['metadata']['name']}", f"--serviceaccount={NAMESPACE}:reader"
    cluster.kubectl("create", "clusterrolebinding", "plan-reader", *binding)
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    token = cluster.kubectl("create", "token", "reader", "-n", NAMESPACE)
    config["users"][0]["user"] = {"token": token.strip()}
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    return Cluster(folder / "kubeconfig")


def settle_before(cluster):
    cluster.kubectl("create", "namespace", NAMESPACE)
    cluster.establish(*DEFINITIONS)
    of = {"apiVersion": f"{GROUP}/v1", "kind": "Thing", "resourceRef": {"name": "in-use"}}
    usage = {"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage"}
    stray = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "old", "b": "stays"}}
    cluster.apply(
        *map(first_composition, EDITS),
        secret("given", NAMESPACE, old="s3cr3t-old", new="s3cr3t-new"),
        stray | {"metadata": {"name": "stray"} | HERE},
        LOOKUP | {"metadata": {"name": NAMESPACE}, "data": {"size": "huge"}},
    )
    cluster.apply(*map(xr, EDITS))

    def synced():
        now = Snapshot(cluster)
        late = [it for it in EDITS if condition(now.xrs.get(it), "Synced").get("status") != "True"]
        assert not late, [now.xrs.get(name, {}).get("status") for name in late]
        copied = now.composed("connection")["copy"]["data"]["password"]
        return copied == now.by_name["Secret", "given"]["data"]["old"] and now

    now = eventually(synced, 180)
    cluster.apply(
        usage | {"metadata": {"name": "audit"} | HERE, "spec": {"of": of, "reason": "test"}}
    )
    for name, edit in EDITS.items():
        if edit.provider:
            found = identity(now.composed(name)["a"])
            cluster.patch(f"things.{GROUP}", found.name, edit.provider, NAMESPACE)
    cluster.kubectl("annotate", f"sites.{GROUP}", "paused", PAUSED, "-n", NAMESPACE)
    cluster.wait(f"sites.{GROUP}", "paused", "Synced", "False", NAMESPACE, saying="is paused")
    cluster.wait("usages.protection.crossplane.io", "audit", "Ready", namespace=NAMESPACE)


@pytest.fixture(scope="module")
def story(cluster, tmp_path_factory, tls, registry):
    with go_templating(cluster, tmp_path_factory.mktemp("go-templating"), tls, registry):
        return plan_and_apply(cluster, tmp_path_factory.mktemp("plans"))


def plan_and_apply(cluster, folder):
    settle_before(cluster)
    user = reader(cluster, folder)

    def write(file, objects):
        (folder / file).write_text(yaml.safe_dump_all(objects))
        return objects

    def run(*arguments):
        environment = os.environ | {"KUBECONFIG": str(user.kubeconfig)}
        return attempt(FUNCTION_YTT, "plan", *arguments, cwd=folder, env=environment)

    def plan(*arguments):
        done = run(*arguments, "--output=json")
        assert done.stdout, done.stderr
        return {
            it["composition"].removeprefix("plan-"): it for it in json.loads(done.stdout)["xrs"]
        }

    write("before.yaml", [composition(name, edit.before, {}) for name, edit in EDITS.items()])
    edited = write("after.yaml", [composition(n, e.after, e.input) for n, e in EDITS.items()])
    edited += write("xrs.yaml", [xr(name, edit.spec) for name, edit in EDITS.items() if edit.spec])
    edit = "after.yaml", "--xr=xrs.yaml"
    told = SimpleNamespace(folder=folder, run=run, unchanged=plan("before.yaml"))
    told.plans = plan(*edit, "--save=saved.json")
    told.from_saved = plan(*edit, "--from=saved.json")
    kinds = ",".join([*KINDS, "environmentconfigs", "compositionrevisions"])
    dump = user.kubectl("get", kinds, "-n", NAMESPACE, "-o", "yaml", "--show-managed-fields")
    (folder / "dump.yaml").write_text(dump)
    write("definitions.yaml", DEFINITIONS)
    told.from_kubectl = plan(*edit, "--from=dump.yaml", "--schemas=definitions.yaml")

    told.before = Snapshot(cluster)
    cluster.apply(*edited)

    def has_followed():
        now = Snapshot(cluster)
        for name in EDITS.keys() - UNREACHED:
            old, new = (
                machinery(it.xrs[name])["compositionRevisionRef"] for it in (told.before, now)
            )
            assert old != new and now.has_reconciled(name), now.xrs[name]
        # A deletion ends once the garbage collector has found its kind, which can take a minute.
        assert not [it["metadata"] for it in now.items if "deletionTimestamp" in it["metadata"]]
        # A rename puts the deletion off by one reconcile.
        return "b" not in now.composed("previously") and now

    told.after = eventually(has_followed, 180)
    told.again = plan("after.yaml")
    # Other tests share the control plane, and an XR whose reconcile fails is retried.
    cluster.kubectl("annotate", f"sites.{GROUP}", "--all", "--overwrite", PAUSED, "-n", NAMESPACE)
    return told


@pytest.mark.parametrize("name", EDITS)
def test_the_plan_is_what_crossplane_then_does(story, name):
    plan, edit = story.plans[name], EDITS[name]
    assert ", ".join(f"{it['action']} {it['name']}" for it in plan["changes"]) == edit.expected
    changes = {change["name"]: change for change in plan["changes"]}
    if name == "previously":
        changes["a"] = changes.pop("z")
    before, after = story.before.composed(name), story.after.composed(name)
    if name == "adoption":
        before["m"] = story.before.by_name["ConfigMap", "stray"]
        # Nothing tells where the values of another's object came from.
        fields = changes["m"]["fields"]
        assert [it["path"] for it in fields if it.get("hidden")] == ["data.a"]
        fields = [it | {"from": "old"} if it.get("hidden") else it for it in fields]
        changes["m"] = changes["m"] | {"fields": fields}
    uids = {found["metadata"]["uid"] for found in story.after.items}

    for key in before.keys() | after.keys() | {it for it in changes if it[0] != "("}:
        change = changes.get(key, {"action": "none", "fields": []})
        if change["action"] == "delete":
            assert key not in after and before[key]["metadata"]["uid"] not in uids
        elif change["action"] == "create":
            assert after[key]["kind"] == change["kind"]
            assert key not in before or before[key]["metadata"]["uid"] in uids
            assert change["fields"] and Added(as_planned({}, change["fields"], {})) == after[key]
        elif key not in before:
            assert change["action"] == "wait" and key not in after
        else:
            real = content(after[key])
            assert as_planned(content(before[key]), change["fields"], real) == real

    old, new = (each.xrs[name] for each in (story.before, story.after))
    statuses = [
        {"status": each["status"] | {"conditions": None, "connectionDetails": None}}
        for each in (old, new)
    ]
    fields = changes.get("(status)", {}).get("fields", ())
    assert as_planned(statuses[0], fields, {}) == statuses[1]
    if edit.is_claim:
        secret = "Secret", old["spec"]["writeConnectionSecretToRef"]["name"]
        published, real = (content(each.by_name[secret]) for each in (story.before, story.after))
        assert as_planned(published, changes["(connection details)"]["fields"], real) == real

    turned = [
        {"type": each["type"], "from": each["status"], "to": status}
        for each in old["status"]["conditions"]
        if each["type"] != "Synced"
        and (status := condition(new, each["type"]).get("status")) != each["status"]
    ]
    assert bool(plan["fatal"]) == bool(edit.fatal)
    if edit.fatal:
        assert edit.fatal in plan["fatal"]
    else:
        assert sorted(plan.get("conditions", []), key=str) == sorted(turned, key=str)
        assert condition(new, "Synced")["status"] == condition(old, "Synced")["status"]
    assert [mark for mark in UNREACHED if plan.get(mark)] == [it for it in UNREACHED if it == name]


def test_an_unchanged_composition_gives_an_empty_plan(story):
    assert story.unchanged.keys() == EDITS.keys()
    assert {name: it for name, it in story.unchanged.items() if it["changes"] or it["fatal"]} == {}


def test_once_the_edit_is_applied_nothing_is_left_to_change(story):
    changes = [change for plan in story.again.values() for change in plan["changes"]]
    assert [it for it in changes if it["fields"] or it["action"] not in ("keep", "wait")] == []


def test_kubectls_output_gives_the_same_plan(story):
    assert story.from_kubectl == story.plans


def test_a_saved_plan_is_the_same_but_for_the_secrets_that_it_cannot_compare(story):
    assert {name for name in EDITS if story.from_saved[name] != story.plans[name]} == {
        "secret",
        "claim",
    }
    uncompared = [each["path"] for each in story.from_saved["secret"]["uncompared"]]
    assert sorted(uncompared) == ["data.changed", "data.same"]
    saved = (story.folder / "saved.json").read_text()
    assert "s3cr3t" not in saved and secret("", key="s3cr3t")["data"]["key"] not in saved


def test_what_the_user_may_not_list_is_an_error(story):
    lookup = {"requirements": {"nodes": {"apiVersion": "v1", "kind": "Node", "matchName": "a"}}}
    (story.folder / "nodes.yaml").write_text(yaml.safe_dump(composition("value", "", lookup)))
    done = story.run("nodes.yaml")
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot list Node (v1)" in done.stderr and "is forbidden" in done.stderr
