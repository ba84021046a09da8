"""For generated templates and edits, no output holds a secret or anything made from one."""

import base64
import hashlib
import json
import random
import re
import string
from pathlib import Path

import pytest

from tests.plan.fleets import document, dump, fields, plan, propose, secret, settled

LOADS = "".join(f'#@ load("@ytt:{it}", "{it}")\n' for it in ("base64", "json", "md5", "sha256"))
CREDENTIALS = "credentials: [{name: c, source: Secret, secretRef: {namespace: shop, name: given}}]"
REQUIREMENT = "requirements: {r: {apiVersion: v1, kind: Secret, matchName: given, optional: true}}"
DATABASE = document("db", "spec:\n  writeConnectionSecretToRef: {name: given}", "Database")
REQUIRED = 'base64.decode(xp.get(xp.required("r"), "data.key", ""))'

# How a template gets the secret: its first lines, and the options of its step.
ORIGINS = {
    "credential": ('#@ s = xp.credentials("c")["key"]\n', {"beside_input": CREDENTIALS}),
    "requirement": (f"#@ s = {REQUIRED}\n", {"more": REQUIREMENT}),
    "connection": ('#@ s = xp.connection("db").get("key", "")\n' + DATABASE, {}),
    "none": ('#@ s = "constant"\n', {}),
}
# What it makes of the secret, in Starlark and in Python.
FORMS = {
    "s": lambda s: s,
    '"db://app:" + s + "@db"': lambda s: s,
    "s.upper()": str.upper,
    "s[::-1]": lambda s: s[::-1],
    "s[2:11]": lambda s: s[2:11],
    'base64.encode("app:" + s)': lambda s: base64.b64encode(f"app:{s}".encode()).decode()[6:20],
    "sha256.sum(s + s)": lambda s: hashlib.sha256(2 * s.encode()).hexdigest(),
    "md5.sum(s)[:12]": lambda s: hashlib.md5(s.encode()).hexdigest()[:12],
    'json.encode({"a": s.title()})': str.title,
    'int("1" + sha256.sum(s)[:10], 16)': lambda s: str(
        int("1" + hashlib.sha256(s.encode()).hexdigest()[:10], 16)
    ),
}
PLACES = (
    "spec:\n  a: b\n  value: #@ %s",
    "spec:\n  a: b\n  values: #@ [1, %s]",
    'spec:\n  a: b\n  rules: #@ [{"name": "a", "with": %s}]',
    'spec:\n  a: b\n  users: #@ {"u-" + str(%s): "admin"}',
    'spec: {a: b}\n--- #@ xp.status({"NAME": %s})',
)


def template(draw, origin, plain):
    text = LOADS + ORIGINS[origin][0]
    for name in draw.sample("abc", draw.randint(1, 3)):
        body = draw.choice(PLACES).replace("NAME", name) % draw.choice(list(FORMS))
        text += document(name, body, marks=draw.choice(["", "protect=True"]))
    return text + document("plain", f'spec:\n  host: #@ data.values.size[::-1] + "{plain}"')


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 400))]
)
def test_no_output_holds_a_secret_or_anything_made_from_one(seed):
    draw = random.Random(seed)
    old, new = ("".join(draw.choices(string.ascii_lowercase, k=16)) for _ in range(2))
    origin = draw.choice(list(ORIGINS)[:-1])
    before = template(draw, origin, "-1")
    *objects, _ = settled(before, around=[secret("given", key=old)], **ORIGINS[origin][1])
    for found in objects:
        if found["kind"] == "Bucket":  # As a provider does.
            found["status"] = {"atProvider": found["spec"]}
    has_revision, now = draw.random() < 0.75, draw.choice([old, new, None])
    objects = [it for it in objects if has_revision or it["kind"] != "CompositionRevision"]
    dump([*objects, secret("given", key=now)] if now else objects)
    later = draw.choice([origin, "none", draw.choice(list(ORIGINS))])
    if later == "credential" and not now:
        later = "none"
    propose(template(draw, later, "-2"), **ORIGINS[later][1])

    report = plan("--output=json", "--save=saved.json")
    assert report.exit_code == 0, report.output
    outputs = [report.output, Path("saved.json").read_text(), plan(source="saved.json").output]
    outputs += (plan(f"--output={form}").output for form in ("text", "markdown"))
    made = [make(each) for make in FORMS.values() for each in (old, new)]
    assert re.findall("|".join(map(re.escape, made)), "".join(outputs)) == []
    shown = fields(json.loads(report.stdout))["spec.host"]
    assert shown == ("llams-1" if has_revision else "(hidden)", "llams-2")
