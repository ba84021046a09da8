"""Files as people really save them, and the YAML that comes out."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from function.kube.objects import same
from function.manifests import writer
from function.manifests.reader import parse_value
from tests.cli.authoring import (
    LOADS,
    XR,
    composition,
    config_map,
    failure,
    folder,  # noqa: F401
    printed,
    render,
    run,
    write,
)
from tests.pack.packing import step

OTHER = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: team\n"
WAYS_TO_SAVE = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "UTF-16, from PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "leading comment and separator": lambda text: "# Ours.\n---\n" + text,
    "empty documents": lambda text: f"---\n---\n{text}---\n# The end.\n",
    "several documents": lambda text: f"{OTHER}---\n{text}---\n{OTHER}",
    "no final newline": str.rstrip,
    "JSON with tabs": lambda text: json.dumps(yaml.safe_load(text), indent="\t"),
    "a List, from kubectl": lambda text: yaml.safe_dump(
        {"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(text)]}
    ),
}


@pytest.mark.parametrize("name", ["xr.yaml", "composition.yaml"])
@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_the_way_a_file_is_saved_changes_nothing(name, way):
    clean = printed(render())
    write(name, WAYS_TO_SAVE[way](Path(name).read_text()))
    assert printed(render()) == clean


def test_a_folders_files_are_found_whatever_the_case_of_their_extension():
    write("observed/A.YAML", "- no object")
    write("observed/b.yaml", "")
    assert "observed/A.YAML: expected a Kubernetes object" in failure(render("-o", "observed"))


def test_one_file_can_hold_the_xr_and_the_composition():
    write("all.yaml", XR + "---\n" + Path("composition.yaml").read_text())
    assert printed(run("render", "all.yaml", "all.yaml")) == printed(render())


BOMB = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected an XR of kind App (example.org/v1), as composition.yaml:6 says, but its"),
        (XR.replace("App", "Ap"), "but found Ap (example.org/v1)"),
        (XR.replace("kind: App\n", ""), "xr.yaml:1: kind is required"),
        (XR.replace("name: shop", "labels: {}"), "xr.yaml:3: the XR needs a metadata.name"),
        (XR.replace("shop", "12"), "xr.yaml:4: metadata.name must be a string, not a number; put"),
        (XR.replace("shop", "shop\n  uid: 5"), "xr.yaml:5: metadata.uid must be a string, not a"),
        (XR.replace("  size", "\tsize"), "  6 | \tsize: small\n    | ^\nhint: YAML is indented"),
        (XR.replace("apiVersion: ", "apiVersion:\xa0"), "hint: line 1 has a no-break space"),
        (XR + XR, "xr.yaml:7: the key 'apiVersion' is repeated; is a --- missing?"),
        (XR + "---\n" + XR, "more than one thing to render"),
        (XR.replace("small", "{{ .size }}"), "xr.yaml:6: a key must be a string; put {{ ... }} in"),
        (XR.replace("small", ".inf"), "xr.yaml:6: JSON has no number .inf"),
        (
            XR.replace("small", "größer").encode("cp1252"),
            "xr.yaml:6: invalid start byte; save",
        ),
        ("- a\n- b\n", "xr.yaml: expected a Kubernetes object"),
        ("a: &a [*a]", "values nest more than 200 deep"),
        (BOMB, "aliases expand to more than 100,000 values"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(content, message):
    write("xr.yaml", content)
    assert message in failure(render())


def test_swapped_arguments_are_pointed_out():
    message = failure(run("render", "composition.yaml", "xr.yaml"))
    assert "the XR comes first, then the Composition" in message


def test_scalars_mean_what_they_mean_to_kubernetes():
    text = b"{a: no, b: 0755, c: 2024-01-01, d: 12:30, e: 1e3, f: !!str 1, 8: [s3:Get], <<: {g: ~}}"
    assert same(
        parse_value(text, "file"),
        {"a": False, "b": 493, "c": "2024-01-01", "d": "12:30", "e": 1000, "f": "1"}
        | {"8": ["s3:Get"], "g": None},
    )


def test_output_has_the_order_and_the_quotes_of_kubernetes_tools():
    document = {"z10": "yes", "z9": "1:30", "B": "a: b", "_": 1e-7, "a": "x\n\n", "c": 1234567.5}
    assert writer.dump(document) == (
        '_: 1e-07\nB: \'a: b\'\na: |+\n  x\n\nc: 1.2345675e+06\nz9: "1:30"\nz10: "yes"\n'
    )


TEXT = st.text(max_size=8) | st.text("01.:-<e#~ \nny", max_size=5)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(TEXT, JSON, min_size=1, max_size=3))
def test_what_is_written_reads_back_the_same(document):
    assert same(parse_value(writer.dump(document).encode(), "file"), document)


def test_templates_cases_and_overrides_can_be_utf16():
    entry = "- {group: example.org, version: v1, kind: App, overrideValues: {size: größer}}\r\n"
    write("composition.yaml", composition(step("source: FileSystem\nfileSystem: {dirPath: t}\n")))
    write("t/a.yml", (LOADS + config_map()).encode("utf-16"))
    case = "apiVersion: test.ytt.fn.crossplane.io/v1beta1\nkind: Case\n"
    write("t/a.test.yaml", case.encode("utf-16"))
    result = render("--overrides", write("overrides.yaml", entry.encode("utf-16")))
    assert [each["data"] for each in printed(result)[1:]] == [{"value": "größer"}]


@pytest.mark.parametrize(("kind", "is_slip"), [("APP", True), ("App", False), ("Bucket", False)])
def test_overrides_that_nearly_name_the_xrs_kind_are_pointed_out(kind, is_slip):
    entry = f"- {{group: example.org, version: v1, kind: {kind}, overrideValues: {{size: big}}}}"
    result = render("--overrides", write("overrides.yaml", entry))
    assert (result.exit_code, "do not apply to this XR" in result.stderr) == (0, is_slip)
