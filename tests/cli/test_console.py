"""No text from a user's file or a cluster can steer the terminal, through any command."""

import json
import re
from types import SimpleNamespace

import pytest

from function.cli import console
from tests.cli.authoring import (
    ROOT,
    composition,
    config_map,
    folder,  # noqa: F401
    run,
    step,
    write,
)

# It sets the title, clears the screen twice over, goes back over the line and reverses the rest.
CODES = "\x1b]0;Zq\x07\x1b[2J\x9b2J\r\b\u202e"
OUR_OWN = re.compile(r"\x1b\[[0-9;]*m|\r\x1b\[K")
XR = {
    "apiVersion": "example.org/v1",
    "kind": "App",
    "metadata": {"name": "shop"},
    "spec": {"size": CODES, "crossplane": {"compositionRef": {"name": "apps"}}},
}
CASE = {"apiVersion": "test.ytt.fn.crossplane.io/v1beta1", "kind": "Case", "xr": "xr.yaml"}
FIELDS = {"spec": {"type": "object", "properties": {CODES: {"type": "string"}}}}
VERSION = {"name": "v1", "schema": {"openAPIV3Schema": {"properties": FIELDS}}}
XRD = {
    "apiVersion": "apiextensions.crossplane.io/v2",
    "kind": "CompositeResourceDefinition",
    "spec": {"group": "example.org", "names": {"kind": "App"}, "versions": [VERSION]},
}
TEMPLATES = {
    "value": config_map(),
    "error": "#@ fail(data.values.size)\n",
    "print": "#@ print(data.values.size)\n" + config_map(),
    "finding": config_map().replace("metadata:", "metadata:\n  labels: #@ {data.values.size: 'a'}"),
    "hold": config_map().replace(
        "annotations:", "annotations:\n    ytt.fn.crossplane.io/hold: #@ data.values.size"
    ),
}


@pytest.fixture(autouse=True)
def terminal(monkeypatch, folder):  # noqa: F811
    stream = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(console, "sys", SimpleNamespace(stdout=stream, stderr=stream))
    monkeypatch.delenv("NO_COLOR", raising=False)
    write("xr.yaml", json.dumps(XR))


def assert_spelt_out(*command):
    result = run(*command, color=True)
    shown = OUR_OWN.sub("", (result.stdout_bytes + result.stderr_bytes).decode())
    assert "Zq" in shown, shown
    assert shown.replace("\n", "").isprintable(), ascii(shown)


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("command", [["render", "--explain-values"], ["simulate", "--yaml"]])
def test_a_value_is_spelt_out_wherever_a_reconcile_shows_it(command, template):
    write("composition.yaml", composition(step(TEMPLATES[template])))
    assert_spelt_out(*command, "xr.yaml", "composition.yaml")


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_failed_case_spells_it_out(template):
    write("composition.yaml", composition(step(TEMPLATES[template])))
    case = CASE | {"composition": "composition.yaml", "expect": {"xr": {"spec": {"size": "s"}}}}
    assert_spelt_out("test", write("a.test.yaml", json.dumps(case)))


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
@pytest.mark.parametrize("template", ["error", "finding", "hold"])
def test_a_plan_spells_it_out(template, output):
    write("composition.yaml", composition(step(TEMPLATES[template])))
    assert_spelt_out("plan", "composition.yaml", "--from", "xr.yaml", "--output", output)


@pytest.mark.parametrize(
    "command",
    [
        ["eval", "-f", "print.yml", "--data-values-file", "xr.yaml", "-o", "json"],
        ["eval", "-f", "fail.yml", "--data-values-file", "xr.yaml"],
        ["schema", "xrd.yaml"],
        ["xrd", "templates", "--base", "xrd.yaml"],
        ["pack", "commented.yaml"],
        ["pack", "composition.yaml", "--check", CODES],
        ["render", "xr.yaml", "composition.yaml", "--function", f"{CODES}=127.0.0.1:1"],
        ["render", "xr.yaml", "composition.yaml", f"--{CODES}"],
        ["serve", "--insecure", "--address=127.0.0.1:0", "--ytt-binary", CODES],
    ],
    ids=lambda command: command[0],
)
def test_the_other_commands_and_usage_errors_spell_it_out(command):
    for name in "print", "fail":
        load = '#@ load("@ytt:data", "data")\n'
        write(f"{name}.yml", f"{load}#@ {name}(data.values.spec.size)\nall: #@ data.values\n")
    write("xrd.yaml", json.dumps(XRD))
    write("templates/schema.yml", "#@data/values-schema\n---\nother: 1\n")
    write("commented.yaml", "# Zq\u202e\n" + composition(step(config_map())))
    assert_spelt_out(*command)


def test_only_the_console_module_prints():
    prints = re.compile(r"click\.s?echo\b|sys\.std(out|err)\b|(?<![\w.])print\(")
    files = (ROOT / "function/cli").rglob("*.py")
    assert [file.name for file in files if prints.search(file.read_text())] == ["console.py"]
