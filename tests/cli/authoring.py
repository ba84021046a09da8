"""A folder in which a test writes files and runs commands, as a Composition's author would."""

import contextlib
import textwrap
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner

from function.cli.main import cli

ROOT = Path(__file__).parents[2]
NAME = "ytt.fn.crossplane.io/composition-resource-name"
XR = """\
apiVersion: example.org/v1
kind: App
metadata:
  name: shop
spec:
  size: small
"""
# Tests give this XR every scope, so its resources can name no namespace.
ANY_NAMESPACE = "checks: {allow: [no-namespace]}"
LOADS = """\
#@ load("@ytt:data", "data")
#@ load("@crossplane:crossplane.star", "xp")
"""


def config_map(value="#@ data.values.size", name="settings"):
    return f"""\
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    {NAME}: {name}
data:
  value: {value}
"""


def step(template, more="", name="main", beside_input=""):
    """A pipeline step. `more` is further fields of its input."""
    more = ("" if "checks:" in more else ANY_NAMESPACE) + "\n" + more
    fields = f"apiVersion: ytt.fn.crossplane.io/v1beta1\nkind: YTT\nsource: Inline\n{more}\n"
    fields += "inline: |\n" + textwrap.indent(LOADS + template, "  ")
    head = f"functionRef: {{name: function-ytt}}\n{beside_input}\ninput:\n"
    return f"- step: {name}\n" + textwrap.indent(head + textwrap.indent(fields, "  "), "  ")


def composition(*steps):
    return """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: apps
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: App
  mode: Pipeline
  pipeline:
""" + textwrap.indent("".join(steps), "  ")


def run(*args, **options):
    return CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False, **options)


def evaluate(args, folder, stdin=b"", environ=None):
    """The standard output of `eval`. A refusal is a `click.ClickException`."""
    with contextlib.chdir(folder):
        result = run("eval", *args, input=stdin, env=environ)
    if result.exit_code:
        assert (result.exit_code, result.stdout) == (1, "")
        raise click.ClickException(result.stderr.partition("Error: ")[2].removesuffix("\n"))
    return result.stdout_bytes


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def render(*flags, **options):
    return run("render", "xr.yaml", "composition.yaml", *flags, **options)


def printed(result):
    assert result.exit_code == 0, result.output
    return list(yaml.safe_load_all(result.stdout))


def failure(result):
    assert (result.exit_code, result.stdout) == (1, ""), result.output
    return result.stderr


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Start in an empty folder with an XR and a Composition that copies its size."""
    monkeypatch.chdir(tmp_path)
    write("xr.yaml", XR)
    write("composition.yaml", composition(step(config_map())))
