"""An error says where it is, and what to do about it."""

import os
import pty
import subprocess
import sys

import pytest

from tests.cli.authoring import (
    XR,
    composition,
    config_map,
    failure,
    folder,  # noqa: F401
    render,
    step,
    write,
)

SCHEMA = "files:\n  schema.yml: |\n    #@data/values-schema\n    ---\n    size: small\n"


def error(*steps):
    write("composition.yaml", composition(*steps))
    return failure(render())


def test_a_template_error_shows_its_source_line_and_its_place_in_the_composition():
    text = composition(step(config_map("#@ 1 + data.values.size")))
    line = 1 + text[: text.index("1 + data")].count("\n")
    write("composition.yaml", text)
    message = failure(render())
    assert message.startswith('Error: pipeline step "main" returned a fatal result: ')
    assert "value: #@ 1 + data.values.size" in message
    assert message.endswith(f"inline.yml:10 is composition.yaml:{line}\n")


@pytest.mark.parametrize(
    ("template", "more", "words"),
    [
        (config_map("#@ data.values.sise"), "", ["inline.yml:10", "did you mean", "size"]),
        (config_map("#@ dta.values.size"), "", ["inline.yml:10", "did you mean", "data"]),
        (config_map("#@ xp.observd('a')"), "", ["did you mean", "observed"]),
        (config_map("#@ xp.xr['metdata']"), "", ["did you mean", "metadata"]),
        (config_map(), "autoRedy: true", ["autoRedy", "did you mean", "autoReady"]),
        ("# A comment.\n" + config_map(), "", ["inline.yml:3", "#!"]),
        ("#@ if True:\n" + config_map(), "", ["inline.yml:3", "#@ end"]),
    ],
    ids=["key", "name", "helper", "dict key", "input field", "plain comment", "missing end"],
)
def test_a_classic_slip_gets_a_hint(template, more, words):
    message = error(step(template, more))
    assert [word for word in words if word.lower() not in message.lower()] == [], message


def test_inline_given_as_a_map_gets_a_hint():
    assert "inline: |" in error(step("").partition("inline: |")[0] + "inline: {template: text}")


def test_a_misspelt_key_of_the_xr_gets_a_suggestion():
    write("xr.yaml", XR.replace("size", "sise"))
    message = error(step(config_map(), SCHEMA))
    assert "spec.sise" in message
    assert "size" in message


def test_a_misspelt_input_kind_is_reported_and_not_skipped():
    assert "YTT" in error(step(config_map()).replace("kind: YTT", "kind: Ytt"))


def test_a_folder_of_the_pod_gets_a_hint_about_mount():
    source = "source: FileSystem\n    fileSystem: {dirPath: /absent/templates}"
    message = error(step("").partition("source: Inline")[0] + source)
    assert "--mount /absent/templates=" in message


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_shows_only_on_a_terminal(variables, coloured):
    write("xr.yaml", "")
    assert "\x1b" not in failure(render())
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "function", "render", "xr.yaml", "composition.yaml"]
    subprocess.run(
        command, stderr=theirs, env=os.environ | {"NO_COLOR": ""} | variables, timeout=60
    )
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)
