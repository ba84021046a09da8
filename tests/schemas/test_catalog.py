import codecs
import json
import textwrap
from pathlib import Path

import pytest
import yaml

from function.compose.outcome import Unchecked
from function.errors import UserError
from function.manifests.reader import parse
from function.schemas import Catalog, check_xr, files, from_openapi, index, notices
from tests.cli.authoring import folder, write  # noqa: F401
from tests.oci.registry import tar, tgz
from tests.schemas.kinds import THING, crd, xrd

CRD = yaml.safe_dump(crd())
KIND = "example.org/v1", "Thing"
OPENAPI = {
    "openapi": "3.0.0",
    "components": {
        "schemas": {
            "Thing": {
                "type": "object",
                "properties": {"spec": {"allOf": [{"$ref": "#/components/schemas/Node"}]}},
                "x-kubernetes-group-version-kind": [
                    {"group": "example.org", "version": "v1", "kind": "Thing"}
                ],
            },
            "Node": {
                "type": "object",
                "description": "A node.",
                "properties": {"next": {"$ref": "#/components/schemas/Node"}},
            },
        }
    },
}


def package(*layers):
    named = {f"{number}.tar.gz": tgz(files) for number, files in enumerate(layers)}
    return tar(named | {"manifest.json": json.dumps([{"Layers": list(named)}]).encode()})


def at(catalog, api_version, kind, path):
    found = catalog.validator(api_version, kind)._root
    for key in path:
        found = found and found.child(key)
    return dict(found.schema) if found and found.schema else None


def error(*paths):
    with pytest.raises(UserError) as raised:
        Catalog(map(Path, paths)).validator(*KIND)
    return raised.value.message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crd.yaml", CRD),
        ("crd", CRD),
        ("crd.json", json.dumps(crd(), indent="\t")),
        ("crd.json", codecs.BOM_UTF8 + json.dumps(crd()).encode()),
        (
            "crd.yml",
            codecs.BOM_UTF8 + f"# ours\n---\n---\n{CRD}---\n".replace("\n", "\r\n").encode(),
        ),
        ("list.yaml", yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [crd()]})),
        ("all.yaml", f"kind: Other\ntext: {'x' * 300_000}\n---\n{CRD}--- # end\n"),
        ("array.json", json.dumps([crd(kind="Other"), crd()])),
        ("stream.json", json.dumps(crd(kind="Other")) + json.dumps(crd())),
        ("array.yaml", yaml.safe_dump([crd()])),
        ("crd.yaml", CRD.encode("utf-16")),
        ("crd.json", json.dumps(crd()).encode("utf-16")),
        ("aliases.yaml", yaml.safe_dump({"items": [crd(kind="A"), crd()], "text": "x" * 300_000})),
        ("mrd.yaml", yaml.safe_dump(crd() | {"kind": "ManagedResourceDefinition"})),
        ("provider.xpkg", package({"package.yaml": CRD.encode()}, {"bin/provider": b"\0"})),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_definition_is_read_in_each_form(name, content):
    catalog = Catalog([write(name, content)])
    assert catalog.get(*KIND) == THING
    assert catalog.is_namespaced(*KIND) is False
    assert catalog.get("example.com/v1", "Thing") is None


def test_a_folder_is_searched_whole_and_other_kinds_are_skipped():
    write("crds/example.org/v1/thing.yaml", CRD)
    write("crds/kustomization.yaml", "resources: [a]\n")
    write("crds/example.yaml", "apiVersion: example.org/v1\nkind: Thing\n---\n- 1\n")
    write("crds/patch.yaml", yaml.safe_dump(crd() | {"spec": {"conversion": {}}}))
    write("crds/README.md", "{")
    write("crds/.git/broken.yaml", "{")
    assert Catalog([Path("crds")]).get(*KIND) == THING


@pytest.mark.parametrize("margin", ["", "  "])
def test_only_the_needed_items_of_a_large_list_are_parsed_and_each_once(margin, monkeypatch):
    schemas = {f"K{n}": {"type": "object", "description": f"{n} " * 50_000} for n in range(5)}
    items = "".join(yaml.safe_dump([crd(each, kind)]) for kind, each in schemas.items())
    text = f"apiVersion: v1\nitems:\n{textwrap.indent(items, margin)}kind: List\n"
    parsed = []
    monkeypatch.setattr(files, "parse", lambda text, file: parsed.append(text) or parse(text, file))
    catalog = Catalog([write("all.yaml", text)])
    for kind in "K4", "K0":
        assert catalog.get("example.org/v1", kind) == schemas[kind]
        assert catalog.get("example.org/v2", kind) is None
    assert [each.count("CustomResourceDefinition") for each in parsed] == [1, 1]

    write("all.yaml", text := text.replace("type: object", "pattern: (?!x)"))
    line = text[: text.rindex("- apiVersion")].count("\n") + 1
    with pytest.raises(UserError, match=f"^all.yaml:{line}: "):
        Catalog([Path("all.yaml")]).validator("example.org/v1", "K4")


def test_a_crd_that_states_no_scope_is_not_taken_for_cluster_scoped():
    assert Catalog(objects=[crd(scope=None)]).is_namespaced(*KIND) is None


def test_references_are_inlined_and_a_circular_one_means_anything():
    expected = {"type": "object", "properties": {"next": {"type": "object"}}}
    assert from_openapi(OPENAPI, *KIND)["properties"]["spec"] == expected
    assert at(Catalog([write("v1.json", json.dumps(OPENAPI))]), *KIND, ["spec"]) == expected


def test_a_field_is_found_through_arrays_and_maps():
    catalog = Catalog(objects=[crd()])
    assert at(catalog, *KIND, ["status", "atProvider", "ports", 0]) == {"type": "integer"}
    assert at(catalog, *KIND, ["metadata", "labels", "team"]) == {"type": "string"}
    assert at(catalog, *KIND, ["status", "atProvider", "arn"]) is None
    assert at(catalog, *KIND, ["spec", "values", "image"]) is None


def test_built_in_kinds_need_no_file():
    assert not Catalog()
    assert at(Catalog(), "apps/v1", "Deployment", ["spec", "replicas"])["type"] == "integer"
    assert Catalog().get("apps/v1", "Thing") is None


def test_the_fallback_comes_after_the_files_and_before_the_built_in_kinds():
    catalog = Catalog([write("crd.yaml", CRD)], fallback=lambda *_: {"type": "object"})
    assert catalog.get(*KIND) == THING
    assert catalog.get("v1", "Secret") == {"type": "object"}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("bad.yaml", "a: b\n c: d\n", "crds/bad.yaml:2: not valid YAML"),
        ("bad.json", '{\n"a": }', "crds/bad.json:2: not valid JSON"),
        ("bad.yaml", b"a:\n- \xe9\n", "crds/bad.yaml:2: invalid continuation byte; save"),
        ("bad.yaml", CRD.replace("name: v1", "name: 1"), "spec.versions[0].name must be a string"),
        ("bad.yaml", CRD.replace("kind: Thing", "kind: 5"), "bad.yaml:8: spec.names.kind must be"),
        ("bad.json", json.dumps([crd() | {"spec": {"names": {}}}]), "bad.json:1: spec.group is"),
        ("bad.xpkg", b"text", "cannot read the package crds/bad.xpkg: it is damaged"),
        ("bad.xpkg", package({"a": b""}), "crds/bad.xpkg: it has no package.yaml"),
        ("bad.xpkg", package({"package.yaml": CRD.encode()})[:600], "bad.xpkg: it is damaged"),
        ("bad.yaml", CRD.replace("versions", "version"), "bad.yaml:1: spec.versions must be"),
        ("bad.yaml", CRD.replace("openAPIV3", "open"), "bad.yaml:1: the version v1 has no schema"),
        ("bad.yaml", CRD.replace("integer", "int"), ".properties.size.type must be 'object', "),
        ("bad.yaml", CRD.replace("[0-9]", "(?!x)"), "bad.yaml:1: the schema of Thing is not valid"),
        ("bad.yaml", yaml.safe_dump(crd({"properties": [1]})), "Schema.properties must be a map"),
        ("bad.json", json.dumps(OPENAPI).replace('/Node"', '/No"'), "has a broken reference"),
    ],
    ids=range(15),
)
def test_an_unreadable_file_is_an_error_that_names_it(name, content, expected):
    write("crds/other.yaml", yaml.safe_dump(crd(kind="Other")))
    write(f"crds/{name}", content)
    assert expected in error("crds")


def test_a_path_with_no_schema_in_it_is_an_error():
    Path("empty").mkdir()
    assert error("empty").startswith("empty holds no schema")
    assert error("xr.yaml").startswith("xr.yaml holds no schema")
    assert error("absent.yaml") == "cannot read absent.yaml: No such file or directory"


def test_a_large_folder_is_searched_once_and_again_where_it_changed(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write("crds/large.yaml", yaml.safe_dump(crd(kind="Large")) + "#" * 2**20)
    write("crds/thing.yaml", yaml.safe_dump(crd(kind="Other")))
    assert Catalog([Path("crds")]).get(*KIND) is None

    searched, search = [], index.kinds_named
    monkeypatch.setattr(index, "kinds_named", lambda file: searched.append(file) or search(file))
    write("crds/thing.yaml", CRD + "\n")
    assert Catalog([Path("crds")]).get(*KIND) == THING
    assert searched == [Path("crds/thing.yaml")]

    [kept] = tmp_path.glob("cache/function-ytt/schemas/*")
    kept.write_text("[damaged")
    assert Catalog([Path("crds")]).get(*KIND) == THING
    monkeypatch.setenv("XDG_CACHE_HOME", str(kept))  # not a folder, so nothing can be kept
    assert Catalog([Path("crds")]).get(*KIND) == THING


@pytest.mark.parametrize(
    ("scope", "machinery", "other"),
    [("Cluster", "crossplane", "claimRef"), ("LegacyCluster", "claimRef", "crossplane")],
)
def test_an_xr_is_checked_against_its_xrd_with_crossplanes_own_fields(scope, machinery, other):
    catalog = Catalog(objects=[xrd({"size": {"type": "integer"}}, scope=scope)])
    text = f"""\
apiVersion: example.org/v1
kind: XR
spec:
  {machinery}: {{name: a}}
  size: large
  {other}: {{name: a}}
status:
  conditions: []
"""
    [xr] = parse(text.encode(), "xr.yaml")
    assert [(each.file, each.line, each.message) for each in check_xr(xr, catalog)] == [
        ("xr.yaml", 5, "the XR: spec.size must be an integer, not a string"),
        ("xr.yaml", 6, f"the XR: unknown field spec.{other}"),
    ]


def test_one_line_lists_the_kinds_with_no_schema_and_one_counts_the_rules():
    parts = Unchecked(frozenset("AB"), frozenset("x")), Unchecked(frozenset("A"), frozenset("xy"))
    assert notices(parts) == [
        "Not checked, for lack of a schema: A, B.",
        "Not checked: 2 CEL rules that only the API server can evaluate.",
    ]
    assert notices([Unchecked()]) == []


def test_a_reference_in_a_crd_is_never_followed(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"type": "integer"}')
    reference = {"$ref": other.as_uri()}
    fields = {"a": reference, "b": {"allOf": [reference]}, "c": {"enum": [reference, "text"]}}
    catalog = Catalog(objects=[crd({"type": "object", "properties": fields})])
    validator = catalog.validator("example.org/v1", "Thing")
    assert validator.check(dict.fromkeys("abc", "text")).problems == []


def test_an_xrd_with_no_schema_takes_any_xr():
    definition = xrd({})
    del definition["spec"]["versions"][0]["schema"]
    validator = Catalog(objects=[definition]).validator("example.org/v1", "XR")
    assert validator.check({"spec": {"size": 1}, "status": {"id": "a"}}).problems == []
