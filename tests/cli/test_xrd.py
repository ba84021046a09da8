import pytest

from tests.cli.authoring import (
    failure,
    folder,  # noqa: F401
    printed,
    run,
    write,
)

PRESERVE = "x-kubernetes-preserve-unknown-fields"


def xrd(schema, *flags, kind="App"):
    write("templates/schema.yml", "#@data/values-schema\n---\n" + schema)
    return run("xrd", "templates", "--group", "example.org", "--kind", kind, *flags)


def root(schema, *flags):
    return printed(xrd(schema, *flags))[0]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


def spec(schema, *flags):
    return root(schema, *flags)["properties"]["spec"]


def test_writes_a_namespaced_v2_definition_with_no_defaults():
    assert xrd("size: small").stdout == (
        """\
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: apps.example.org
spec:
  scope: Namespaced
  group: example.org
  names:
    kind: App
    plural: apps
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size:
                type: string
"""
    )


@pytest.mark.parametrize(
    ("annotations", "default", "want"),
    [
        (['desc "Why."'], "true", {"type": "boolean", "description": "Why."}),
        (['deprecated "x"'], "1.5", {"type": "number", "description": "Deprecated."}),
        (["validation min=1, max=5"], "1", {"type": "integer", "minimum": 1, "maximum": 5}),
        (
            ["validation min_len=1, max_len=2"],
            "a",
            {"type": "string", "minLength": 1, "maxLength": 2},
        ),
        (
            ["validation max_len=2"],
            "[a]",
            {"type": "array", "maxItems": 2, "items": {"type": "string"}},
        ),
        (
            ["nullable", 'validation one_of=["a"]'],
            "a",
            {"type": "string", "nullable": True, "enum": ["a", None]},
        ),
        (["type any=True"], "{a: 1}", {"nullable": True, PRESERVE: True}),
        (['validation min="a"'], "b", {"type": "string"}),
        (["validation min=3, when=lambda v: v > 0"], "0", {"type": "integer"}),
        (
            ["validation min_len=1"],
            "{default: 1}",
            {"type": "object", "properties": {"default": {"type": "integer"}}},
        ),
    ],
)
def test_annotations_become_the_rules_that_can_judge_an_xr_alone(annotations, default, want):
    schema = "".join(f"#@schema/{text}\n" for text in annotations) + f"key: {default}"
    assert spec(schema)["properties"]["key"] == want


def test_rules_on_an_arrays_items_are_kept():
    zones = spec('zones:\n#@schema/validation one_of=["a", "b"]\n- a')["properties"]["zones"]
    assert zones["items"] == {"type": "string", "enum": ["a", "b"]}


def test_omitted_keys_are_left_out():
    properties = spec("a: 1\nb: {c: 1, d: 1}", "--omit", "a", "--omit", "b.c")["properties"]
    assert properties == {"b": {"type": "object", "properties": {"d": {"type": "integer"}}}}


def test_a_required_key_makes_its_parents_required_and_refuses_null():
    found = spec("ports:\n-\n  #@schema/nullable\n  name: a", "--require", "ports.name")
    item = found["properties"]["ports"]["items"]
    assert (found["required"], item["required"]) == (["ports"], ["name"])
    assert item["properties"]["name"] == {"type": "string"}


def test_status_keys_are_declared_so_that_the_api_server_keeps_them():
    status = root("a: 1", "--status", "url")["properties"]["status"]
    assert status == {"type": "object", "properties": {"url": {PRESERVE: True}}}


@pytest.mark.parametrize("flags", [["--crossplane", "v1"], ["--scope", "LegacyCluster"]])
def test_a_legacy_definition_has_no_scope_and_may_offer_a_claim(flags):
    (found,) = printed(xrd("a: 1", *flags, "--claim-kind=Box", "--api-version=v2", kind="XPolicy"))
    assert found["apiVersion"] == "apiextensions.crossplane.io/v1"
    assert found["metadata"]["name"] == "xpolicies.example.org"
    assert "scope" not in found["spec"]
    assert found["spec"]["claimNames"] == {"kind": "Box", "plural": "boxes"}
    assert found["spec"]["versions"][0]["name"] == "v2"


def test_the_schema_can_load_a_library():
    write("common/sizes.star", 'SIZES = ["s", "m"]')
    write(
        "templates/schema.yml",
        '#@ load("@common:sizes.star", "SIZES")\n#@data/values-schema\n---\n'
        "#@schema/validation one_of=SIZES\nsize: s\n",
    )
    result = run("xrd", "templates", "--group=a.org", "--kind=A", "--library", "common=common")
    assert "enum:\n                - s\n                - m\n" in result.stdout


@pytest.mark.parametrize(
    ("schema", "flags", "message"),
    [
        ("size: 1", ["--omit", "sise"], 'has no key sise in sise (did you mean "size"?)'),
        ("a: {on: 1}", [], "spec.a has the key true, which is not a string; put it in quotes"),
        ("a: #@ oops", [], "schema.yml:3"),
    ],
)
def test_a_mistake_is_named(schema, flags, message):
    assert message in failure(xrd(schema, *flags))


def test_a_folder_with_no_schema_is_an_error():
    write("templates/a.yml", "a: 1")
    assert "have no schema" in failure(run("xrd", "templates", "--group=a.org", "--kind=A"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--crossplane=v1", "--scope=Cluster"], "Crossplane v1 has no scope Cluster"),
        (["--claim-kind=Box"], "--claim-kind needs --scope LegacyCluster"),
        (["--group=nodot"], "Kubernetes would refuse 'nodot'"),
    ],
)
def test_flags_that_crossplane_would_refuse_are_refused(flags, message):
    result = xrd("a: 1", *flags)
    assert (result.exit_code, message in result.stderr) == (2, True)
