"""`migrate`, as its user sees it. What the templates do is tested in tests/patches."""

import json
import textwrap
from pathlib import Path

import pytest
import yaml

from tests.cli.authoring import failure, folder, printed, run, write  # noqa: F401

HEAD = """\
# Owned by the platform team.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: apps
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
"""
PATCHES = """\
patchSets:
- name: common
  patches:
  # Every resource is in one region.
  - fromFieldPath: spec.region
    toFieldPath: spec.forProvider.region
resources:
# The database.
- name: db
  base:
    apiVersion: rds.example.org/v1
    kind: Instance
    spec:
      forProvider:
        # Ask before you raise it.
        storage: 20
        engine: "postgres" # not mysql
  patches:
  - {type: PatchSet, patchSetName: common}
  - fromFieldPath: spec.storage
    toFieldPath: spec.forProvider.storage
  - fromFieldPath: spec.size
    toFieldPath: spec.forProvider.instanceClass
    transforms:
    - {type: map, map: {small: db.t3.small, large: db.m5.large}}
  - type: ToCompositeFieldPath
    fromFieldPath: status.atProvider.address
    toFieldPath: status.address
- name: logs
  base: {apiVersion: s3.example.org/v1, kind: Bucket}
  patches:
  - {type: PatchSet, patchSetName: common}
  - fromFieldPath: metadata.name
    toFieldPath: metadata.name
    transforms:
    - {type: string, string: {type: Format, fmt: "%s-logs"}}
"""
TEMPLATE = """\
#@ load("@crossplane:crossplane.star", "xp")
#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#@ instance_classes = {"small": "db.t3.small", "large": "db.m5.large"}
#! The database.
---
apiVersion: rds.example.org/v1
kind: Instance
metadata:
  annotations: #@ xp.annotations("db")
spec:
  forProvider:
    #! Ask before you raise it.
    storage: #@ xp.get(data.values, "storage", 20)
    engine: "postgres" #! not mysql
    instanceClass: #@ instance_classes[data.values.size]

---
apiVersion: s3.example.org/v1
kind: Bucket
metadata:
  name: #@ "{}-logs".format(xp.xr_name)
  annotations: #@ xp.annotations("logs")

---
#@ def common():
spec:
  forProvider:
    #! Every resource is in one region.
    region: #@ data.values.region
#@ end

#@overlay/match by=xp.composed(), expects="1+"
#@overlay/match-child-defaults missing_ok=True
--- #@ common()

---
#@ def status():
address: #@ xp.observed("db", "status.atProvider.address")
#@ end
--- #@ xp.status(status())
"""
XRD = """\
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: apps.example.org}
spec:
  group: example.org
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size]
            properties:
              size: {type: string, enum: [small, large]}
              region: {type: string, default: eu-west-1}
              storage: {type: integer}
          status:
            type: object
            properties:
              address: {type: string}
"""
LAST_STEP = "  - step: ready  # keep it last\n    functionRef: {name: function-auto-ready}\n"


def pipeline(patches=PATCHES, after=""):
    step = """\
  mode: Pipeline
  pipeline:
  - step: patches
    functionRef:
      name: function-patch-and-transform
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
"""
    return HEAD + step + textwrap.indent(patches, " " * 6) + after


def legacy(patches=PATCHES):
    return HEAD + textwrap.indent(patches, "  ")


def one_patch(patch, base="{apiVersion: v1, kind: Thing}"):
    return f"resources:\n- name: a\n  base: {base}\n  patches:\n  - {patch}\n"


def migrate(text, *flags):
    write("xrd.yaml", XRD)
    return run("migrate", write("old.yaml", text), *flags)


def steps(result):
    return printed(result)[0]["spec"]["pipeline"]


def rendered(result, *flags):
    new = write("new.yaml", result.stdout)
    return printed(run("render", "xr.yaml", new, *flags))


@pytest.mark.parametrize(
    "text",
    [pipeline(), legacy(), "\ufeff" + pipeline().replace("\n", "\r\n") + "---\r\n"],
    ids=["a step", "mode: Resources", "as Windows saves it"],
)
def test_the_template_reads_as_a_person_would_write_it(text):
    result = migrate(text, "--xrd=xrd.yaml")
    (step,) = steps(result)
    assert step["input"]["inline"] == TEMPLATE
    assert step["functionRef"] == {"name": "function-ytt"}
    assert result.stdout.startswith(HEAD + "  mode: Pipeline\n")
    assert result.stdout.count("The database.") == 1


def test_with_no_xrd_any_field_may_be_missing():
    write("xr.yaml", "{apiVersion: example.org/v1, kind: App, metadata: {name: shop}}")
    _, db, logs = rendered(migrate(pipeline()))
    assert db["spec"] == {"forProvider": {"storage": 20, "engine": "postgres"}}
    assert "spec" not in logs


def test_other_steps_and_documents_stay_as_they_are():
    result = migrate(pipeline(after=LAST_STEP) + "---\n" + XRD)
    assert result.stdout.endswith(LAST_STEP + "---\n" + XRD)


def test_json_stays_json():
    result = migrate(json.dumps(yaml.safe_load(pipeline())))
    assert json.loads(result.stdout)["spec"]["pipeline"][0]["input"]["kind"] == "YTT"


def test_a_template_stays_a_block_with_tabs_and_spaces_at_the_ends_of_lines():
    base = '{apiVersion: v1, kind: ConfigMap, data: {a: "x \\n\\ty\\n"}}'
    result = migrate(pipeline(one_patch("fromFieldPath: spec.none", base)))
    assert "inline: |\n" in result.stdout
    assert rendered(result)[1]["data"] == {"a": "x \n\ty\n"}


def test_mode_resources_has_looser_defaults_and_integers():
    write("xr.yaml", Path("xr.yaml").read_text() + "  gb: 3\n  tags: {a: xr, b: xr}\n")
    patches = """\
environment:
  environmentConfigs: [{ref: {name: shared}}]
resources:
- base: {apiVersion: v1, kind: Thing, metadata: {name: one}, spec: {tags: {a: base}}}
  connectionDetails: [{fromConnectionSecretKey: password}]
  patches:
  - {fromFieldPath: spec.tags, policy: {mergeOptions: {keepMapValues: true}}}
  - fromFieldPath: spec.gb
    transforms: [{math: {multiply: 1024}}, {type: string, string: {fmt: "%dMi"}}]
"""
    result = migrate(legacy(patches))
    first, second = steps(result)
    assert first["input"]["spec"] == {"environmentConfigs": [{"ref": {"name": "shared"}}]}
    assert 'password: #@ xp.connection("resource-0").get("password")' in second["input"]["inline"]
    assert rendered(result)[1]["spec"] == {"tags": {"a": "base", "b": "xr"}, "gb": "3072Mi"}
    assert "resources with no name are now called resource-0" in result.stderr
    assert "old.yaml:11: in a pipeline, the object of each new XR gets this name" in result.stderr
    assert "install function-environment-configs" in result.stderr


def test_it_writes_a_folder_of_templates_that_renders_the_same():
    text = pipeline(PATCHES.replace('Format, fmt: "%s-logs"', "TrimPrefix, trim: s"))
    inline = rendered(migrate(text))
    assert migrate(text, "--output-dir=out").stdout == ""
    written = {str(path) for path in Path("out").rglob("*.*")}
    folder = "out/templates/apps"  # noqa: F811
    assert written == {"out/old.yaml", f"{folder}/resources.yml", f"{folder}/helpers.star"}
    mount = "--mount=/templates=out/templates"
    assert printed(run("render", "xr.yaml", "out/old.yaml", mount)) == inline


def test_the_step_keeps_its_style_and_an_awkward_template_is_still_a_block():
    base = r'{apiVersion: v1, kind: Thing, text: "a\tb \nc\n", unseen: "\U000E0001"}'
    patch = "{fromFieldPath: spec.az, transforms: [{type: map, map: {a: b}}]}"
    old = pipeline(one_patch(patch, base)).replace(
        "\n      name: function-patch-and-transform", ' {name: "patches"}  # pinned'
    )
    lines = [line.lstrip(" ") for line in migrate(old).stdout.splitlines()]
    assert 'functionRef: {name: "function-ytt"}  # pinned' in lines
    assert {"inline: |", "a\tb ", r'unseen: "\U000E0001"', '#@ azs = {"a": "b"}'} <= set(lines)


def test_it_overwrites_nothing():
    assert "old.yaml is already there" in failure(migrate(pipeline(), "--output-dir=."))
    assert Path("old.yaml").read_text() == pipeline()
    edited = write("out/templates/apps/resources.yml", "edited")
    assert f"{edited} is already there" in failure(migrate(pipeline(), "--output-dir=out"))
    assert not Path("templates").exists() and not Path("out/old.yaml").exists()


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        ("{type: PatchSet, patchSetName: none}", 'there is no patch set "none"'),
        ("{toFieldPath: spec.x}", "to spec.x: it has no fromFieldPath"),
        ("{fromFieldPath: a..b}", '"a..b" is not a field path'),
        ("{fromFieldPath: spec.a, toFieldPath: 'spec.x[*].y'}", "finds no field in the base"),
        ("{fromFieldPath: spec.a, toFieldPath: kind.x}", "a field that is no map"),
        ("{type: ToCompositeFieldPath, fromFieldPath: spec.a}", "only the XR's status"),
        ("{fromFieldPath: spec.a, transforms: [{string: {fmt: '%+e'}}]}", "its format has %+e"),
        (
            "{fromFieldPath: spec.a, transforms: [{string: {type: Regexp, regexp: {match: (}}}]}",
            "( is not a regular expression",
        ),
    ],
)
def test_what_it_cannot_carry_over_is_an_error_with_its_place(patch, reason):
    message = failure(migrate(legacy(one_patch(patch)), "--output-dir=out"))
    assert 'old.yaml:12: the patch of the resource "a"' in message
    assert reason in message
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        ("patches: [{type: ToCompositeFieldPath, fromFieldPath: 'status.ids[0]'}]", "status.ids"),
        ("connectionDetails: [{name: a, type: FromValue, value: b}]", "this step's Secret"),
    ],
)
def test_a_step_cannot_add_to_what_an_earlier_one_gave_the_xr(part, reason):
    text = pipeline(f"resources:\n- name: a\n  base: {{apiVersion: v1, kind: A}}\n  {part}\n")
    assert migrate(text).exit_code == 0
    again = text.partition("pipeline:\n")[2].replace("step: patches", "step: more")
    assert reason in failure(migrate(text + again))


def test_a_field_that_the_function_does_not_know_is_an_error():
    message = failure(migrate(pipeline(one_patch("{fromFieldPath: spec.a, transform: []}"))))
    assert "old.yaml:20: unknown field" in message and '"transforms"' in message


@pytest.mark.parametrize(
    ("patch", "note"),
    [
        ("{type: ToCompositeFieldPath, fromFieldPath: spec.a}", "it is left out"),
        (
            "{fromFieldPath: spec.a, transforms: [{type: string,"
            " string: {type: Format, fmt: '%d'}}]}",
            "its format writes %!d(...)",
        ),
    ],
)
def test_it_notes_a_patch_that_does_not_do_what_it_seems_to(patch, note):
    result = migrate(pipeline(one_patch(patch)))
    assert result.exit_code == 0
    assert f'old.yaml:20: the patch of the resource "a" to spec.a: {note}' in result.stderr


def test_it_refuses_a_composition_with_no_patches_and_the_wrong_xrd():
    assert "expected a Composition with mode" in failure(run("migrate", "composition.yaml"))
    other = write("other.yaml", XRD.replace("kind: App", "kind: Other"))
    assert "--xrd does not define App" in failure(migrate(pipeline(), "--xrd", other))
