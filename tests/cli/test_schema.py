"""`schema`, and the way back with `xrd --base`."""

import json
import random
from pathlib import Path

import pytest

from tests.cli.authoring import (
    ROOT,
    failure,
    folder,  # noqa: F401
    printed,
    run,
    write,
)
from tests.docs.pages import tokens

PRESERVE = "x-kubernetes-preserve-unknown-fields"
STRING = {"type": "string"}
XRD = """\
# Owned by the platform team.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: apps.example.org
spec:
  group: example.org
  names: {kind: App, plural: apps}
  versions:
    - name: v1alpha1
      served: true
      referenceable: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                old: {type: string}
    - name: v1
      served: true
      referenceable: true
      additionalPrinterColumns:
        - {name: Region, type: string, jsonPath: .spec.region}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [region]
              x-kubernetes-validations:
                - rule: self.size != 'large' || self.region == 'eu'
              properties:
                region:
                  type: string
                  pattern: '^[a-z]+$'  # no zones
                size:
                  type: string
                  description: How large.
                  enum: [small, large]
                  default: small
                replicas:
                  type: integer
                  minimum: 1
                  multipleOf: 2
                tags:
                  type: object
                  additionalProperties: {type: string}
            status:
              type: object
              properties:
                url: {type: string}
"""
SCHEMA = """\
#@ load("@ytt:regexp", "regexp")

#@ def matches(pattern):
#@   return ("a match for " + pattern, lambda text: regexp.match(pattern, text))
#@ end

#! Only the XRD checks the rule self.size != 'large' || self.region == 'eu'
#@data/values-schema
---
#@schema/nullable
#@schema/validation matches("^[a-z]+$"), not_null=True
region: ""
#@schema/desc "How large."
#@schema/validation one_of=["small", "large"]
size: small
#! Only the XRD checks multipleOf: 2
#@schema/nullable
#@schema/validation min=1
replicas: 0
#! A map with free keys, which ytt's schema cannot say. Its values are of the type string.
#@schema/type any=True
tags: null
"""


def mapping(properties, **more):
    return {"type": "object", "properties": properties, **more}


def definition(spec, api_version="v2"):
    version = {"name": "v1", "schema": {"openAPIV3Schema": mapping({"spec": spec})}}
    return {
        "apiVersion": f"apiextensions.crossplane.io/{api_version}",
        "kind": "CompositeResourceDefinition",
        "spec": {"group": "example.org", "names": {"kind": "App"}, "versions": [version]},
    }


def convert(xrd):
    """Writes the XRD and the schema for it, checks the way back, and gives the schema."""
    write("xrd.yaml", json.dumps(xrd))
    result = run("schema", "xrd.yaml")
    write("templates/schema.yml", result.stdout)
    back = run("xrd", "templates", "--base", "xrd.yaml")
    assert (result.exit_code, back.stderr, json.loads(back.stdout)) == (0, "", xrd)
    return result.stdout


def values(spec):
    """The data values for an XR's spec, or None if the schema refuses it."""
    write("values.yaml", json.dumps(spec, ensure_ascii=True))
    flags = "--data-values-file", "values.yaml", "--data-values-inspect", "-o", "json"
    result = run("eval", "-f", "templates", *flags)
    return None if result.exit_code else json.loads(result.stdout or "{}")


def updated(*replacements, base=XRD, flags=()):
    """The result of `xrd --base`, once the schema has been edited."""
    schema = SCHEMA
    for old, new in replacements:
        assert old in schema
        schema = schema.replace(old, new)
    write("templates/schema.yml", schema)
    return run("xrd", "templates", "--base", write("xrd.yaml", base), *flags)


def spec_of(result, version=1):
    versions = printed(result)[0]["spec"]["versions"]
    return versions[version]["schema"]["openAPIV3Schema"]["properties"]["spec"]


def test_prints_the_schema_of_the_referenceable_version_or_of_the_one_named():
    write("xrd.yaml", XRD)
    assert run("schema", "xrd.yaml").stdout == SCHEMA
    older = run("schema", "xrd.yaml", "--api-version", "v1alpha1").stdout
    assert older == '#@data/values-schema\n---\n#@schema/nullable\nold: ""\n'


@pytest.mark.parametrize(
    ("field", "absent", "good", "bad"),
    [
        (STRING | {"default": "on"}, "on", "b", 1),
        (STRING | {"minLength": 2, "maxLength": 3}, None, "ab", "abcd"),
        (STRING | {"pattern": r'^\d+"$'}, None, '12"', "12"),
        (STRING | {"enum": ["a", None], "nullable": True, "default": "a"}, "a", "a", "b"),
        ({"type": "integer", "maximum": 0, "default": 0}, 0, -1, 1),
        ({"type": "integer", "minimum": 1, "exclusiveMinimum": True}, None, 2, 0),
        ({"type": "number", "default": 1}, 1, 1.5, "1"),
        ({"type": "number", "default": 1e21, "minimum": 1e-7}, 1e21, 2, 0),
        ({"type": "boolean", "default": False}, False, True, "true"),
        ({"type": "array", "items": STRING, "minItems": 1}, None, ["a"], []),
        ({"type": "array", "items": STRING, "default": ["a"]}, ["a"], ["b"], [1]),
        ({"type": "array", "items": STRING, "default": []}, [], ["b"], [None]),
        ({"type": "array", "items": {"type": "array", "items": STRING}}, None, [["a"]], ["a"]),
        ({"type": "array", "items": mapping({"a": STRING}, required=["a"])}, None, [], [{}]),
        ({"type": "array", "items": {PRESERVE: True}, "maxItems": 1}, None, [{"a": 1}], [1, 2]),
        (mapping({"a": STRING}, required=["a"]), None, {"a": "b"}, {}),
        (mapping({"a": STRING | {"default": "b"}}, default={}), {"a": "b"}, {"a": "c"}, {"z": 1}),
        (mapping({"a": STRING | {"default": "b"}}, default={"a": "b"}), {"a": "b"}, {"a": ""}, 1),
        ({"type": "object"}, None, {}, {"a": 1}),
    ],
)
def test_a_field_has_the_default_and_the_rules_of_the_xrd(field, absent, good, bad):
    convert(definition(mapping({"key": field})))
    found = [values(spec) for spec in ({}, {"key": good}, {"key": bad})]
    assert found == [{"key": absent}, {"key": good}, None]


@pytest.mark.parametrize(
    ("field", "comment", "value"),
    [
        ({"type": "object", "additionalProperties": True}, "A map with free keys", {"a": 1}),
        (mapping({"a": STRING}, **{PRESERVE: True}), "The XRD declares the keys a.", {"b": [1]}),
        ({"x-kubernetes-int-or-string": True, "default": 1}, "An integer or a string", "50%"),
        ({PRESERVE: True}, "The XRD takes any value", [1]),
        (STRING | {"format": "date"}, 'Only the XRD checks format: "date"', "x"),
        (mapping({}, maxProperties=0), "Only the XRD checks maxProperties: 0", {}),
        (
            {"type": "object", "additionalProperties": STRING, "default": {"a": "b"}},
            'Only the XRD gives the default {"a": "b"}: ytt would merge it',
            {"c": "d"},
        ),
    ],
)
def test_what_ytt_cannot_say_is_marked_and_let_through(field, comment, value):
    lines = convert(definition(mapping({"key": field}))).splitlines()
    assert [line for line in lines if line.startswith("#! ") and comment in line], lines
    assert values({"key": value}) == {"key": value}


@pytest.mark.parametrize("field", [STRING, {"type": "array", "items": STRING}, {PRESERVE: True}])
def test_a_required_field_must_be_set(field):
    convert(definition(mapping({"key": field}, required=["key"])))
    assert values({}) is None


def test_a_spec_with_no_fields_or_with_any():
    convert(definition({"type": "object"}))
    assert (values({}), values({"a": 1})) == ({}, None)
    convert(definition({"type": "object", PRESERVE: True}))
    assert values({"a": 1}) == {"a": 1}
    assert "ignoreUndeclared" in convert(definition(mapping({"a": STRING}, **{PRESERVE: True})))


@pytest.mark.parametrize(("api_version", "is_crossplanes"), [("v1", True), ("v2", False)])
def test_a_field_that_crossplane_defines_takes_anything(api_version, is_crossplanes):
    reference = mapping({"name": STRING})
    convert(definition(mapping({"writeConnectionSecretToRef": reference}), api_version))
    assert bool(values({"writeConnectionSecretToRef": {"namespace": "a"}})) == is_crossplanes


AWKWARD = [*"\"'\\\n\r\t #:-é\x00\x1b\x7f\x85\u2028\ufeff", "#@ fail()", "(@= 1 @)", "<<", "on"]
AWKWARD += ["1", "1e3", "null", "---", "end", "a", "a", "2001-01-01", "1:20"]


def test_no_text_in_an_xrd_becomes_code_or_another_type():
    rng = random.Random(1)
    texts = sorted({"".join(rng.choices(AWKWARD, k=rng.randint(1, 3))) for _ in range(150)})
    fields = {
        text: STRING | {"default": text, "enum": [text], "description": text, "format": text}
        for text in [*AWKWARD, *texts]
    }
    convert(definition(mapping(fields)))
    assert values({}) == {text: text for text in fields}


def test_the_way_back_leaves_the_file_as_it_was():
    result = updated(base="\ufeff" + XRD.replace("\n", "\r\n"))
    assert (result.stdout, result.stderr) == (XRD, "")


def test_only_the_lines_of_a_changed_field_change():
    result = updated(("min=1", "min=2, max=8"), ("tags: null", "tags: null\npublic: false"))
    expected = XRD.replace("minimum: 1", "minimum: 2")
    expected = expected.replace("multipleOf: 2\n", "multipleOf: 2\n                  maximum: 8\n")
    added = "                public:\n                  type: boolean\n"
    assert result.stdout == expected.replace("            status:", added + "            status:")
    assert result.stderr == "added spec.public\n"


def test_the_other_lines_keep_their_folds_and_their_spacing():
    folded = "description: How\n                    large.  \n\n                  # Or medium?"
    base = XRD.replace("description: How large.", folded).replace("small, large", "small,large")
    result = updated(("min=1", "min=2"), base=base)
    assert result.stdout == base.replace("minimum: 1", "minimum: 2")


def test_fields_that_are_added_at_several_depths_each_go_to_their_own_map():
    result = updated(
        ("tags: null", "tags: null\nnew: 1"), ("#! A map", '#@schema/desc "Tags."\n#!')
    )
    fields = spec_of(result)["properties"]
    assert (fields["tags"]["description"], fields["new"]) == ("Tags.", {"type": "integer"})
    assert [line for line in XRD.splitlines() if line not in result.stdout.splitlines()] == []


def test_a_removed_field_is_no_longer_required_and_what_names_it_is_reported():
    result = updated(flags=["--omit", "region"])
    spec = spec_of(result)
    assert (list(spec["properties"]), "required" in spec) == (["size", "replicas", "tags"], False)
    assert "removed spec.region" in result.stderr
    assert "the x-kubernetes-validations of spec may still name spec.region" in result.stderr
    assert "the printer column Region shows spec.region" in result.stderr
    assert "# no zones" in result.stdout


def test_a_field_of_another_type_loses_its_rules():
    result = updated(("#@schema/validation min=1\nreplicas: 0", 'replicas: ""'))
    assert spec_of(result)["properties"]["replicas"] == {"type": "string", "nullable": True}
    assert "from integer to string, and dropped its minimum, multipleOf" in result.stderr


def test_a_rule_or_a_default_that_the_templates_lack_is_kept_and_reported():
    result = updated(("#@schema/validation min=1\n", ""), ("size: small", "size: large"))
    assert result.stdout == XRD
    assert result.stderr.splitlines() == [
        'kept the default "small" of spec.size, which beats the templates\' "large"',
        "kept the minimum of spec.replicas, which the templates do not have",
    ]


def test_a_default_that_breaks_a_new_rule_is_an_error():
    message = failure(updated(('["small", "large"]', '["medium"]')))
    assert 'default "small" for spec.size does not fit the enum ["medium"]' in message


def test_require_and_status_add_to_what_the_base_has():
    result = updated(flags=["--require=replicas", "--status=url", "--status=id", "--kind=App"])
    root = printed(result)[0]["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]
    assert root["spec"]["required"] == ["region", "replicas"]
    assert root["status"]["properties"] == {"url": STRING, "id": {PRESERVE: True}}


def test_a_version_that_shares_its_schema_by_an_alias_stays_as_it_was():
    base = XRD[: XRD.index("    - name: v1\n")].replace("schema:\n", "schema: &shared\n", 1)
    result = updated(base=base + "    - {name: v1, referenceable: true, schema: *shared}\n")
    assert list(spec_of(result, 0)["properties"]) == ["old"]
    assert list(spec_of(result, 1)["properties"]) == ["region", "size", "replicas", "tags"]
    assert "# Owned by the platform team." in result.stdout


def test_the_files_other_documents_are_kept_and_kind_chooses_among_xrds():
    other = "---\n# Nothing.\n---\n" + XRD.replace("kind: App", "kind: Web")
    assert "defines App, Web; choose one with --kind" in failure(updated(base=XRD + other))
    result = updated(("min=1", "min=2"), base=XRD + other, flags=["--kind", "Web"])
    assert result.stdout == XRD + other.replace("minimum: 1", "minimum: 2")


def test_an_xrd_in_json_stays_json():
    result = updated(base=json.dumps(definition(mapping({}))))
    assert json.loads(result.stdout) == definition(spec_of(result, 0))
    assert "size" in spec_of(result, 0)["properties"]


def test_a_version_with_no_schema_gets_one():
    base = XRD[: XRD.index("    - name")] + "    - name: v1\n"
    assert spec_of(updated(base=base), 0)["properties"]["size"]["enum"] == ["small", "large"]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "xrd.yaml is empty; if you redirected the output to it"),
        ("apiVersion: v1\nkind: Pod", [], "holds no CompositeResourceDefinition"),
        (XRD, ["--api-version=v1alpha2"], 'and not v1alpha2 (did you mean "v1alpha1"?)'),
        (XRD, ["--kind=Web"], "defines App, and not --kind Web"),
        (XRD.replace("referenceable: true", ""), [], "choose one with --api-version"),
        (XRD.replace("type: integer", "type: int"), [], "xrd.yaml:45: "),
        (XRD.replace("required: [region]", "required: true"), [], "xrd.yaml:32: "),
        (XRD.replace("old: {type: string}", "old:"), [], "xrd.yaml:20: "),
    ],
    ids=["empty", "no XRD", "version", "kind", "two versions", "type", "required", "null"],
)
def test_both_commands_name_a_mistake_in_the_xrd(content, flags, message):
    assert message in failure(updated(base=content, flags=flags))
    assert message in failure(run("schema", "xrd.yaml", *flags))
    assert Path("xrd.yaml").read_text() == content


@pytest.mark.parametrize("flag", ["--group=a.org", "--scope=Cluster", "--crossplane=v1"])
def test_a_flag_that_the_base_contradicts_is_refused(flag):
    result = updated(flags=[flag])
    assert (result.exit_code, "--base changes only the spec's fields" in result.stderr) == (2, True)


def test_the_manuals_example_is_what_schema_prints():
    blocks = [each.content for each in tokens(ROOT / "docs/xrd.md") if each.info == "yaml"]
    assert run("schema", write("xrd.yaml", blocks[0])).stdout == blocks[1]
