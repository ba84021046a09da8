"""The local commands against real programs: two other functions, and the Crossplane CLI."""

import json
import re

import pytest
import yaml

from function.cli import render as render_command
from tests.cli.authoring import printed, run, write
from tests.e2e.programs import ROOT, output, program, serving
from tests.e2e.rendering import cli, composed, documents, render
from tests.e2e.test_mixed_pipeline import XR, development
from tests.local import environments
from tests.local.test_other_functions import environment
from tests.server.running import Server


def function(variable, port, log):
    return serving(
        program(variable), "--insecure", f"--address=127.0.0.1:{port}", port=port, log=log
    )


@pytest.fixture(scope="class")
def real_environment_configs(tmp_path_factory):
    with function("ENVIRONMENT_CONFIGS", 9445, tmp_path_factory.mktemp("function") / "log"):
        yield "--function=function-environment-configs=127.0.0.1:9445"


class TestEnvironmentConfigs:
    """Each function opens port 8080 too, so the class stops this one before the next starts."""

    @pytest.mark.parametrize("name", environments.CASES)
    @pytest.mark.parametrize("rounds", [1, 2], ids=["first reconcile", "seeded"])
    def test_the_stand_in_gives_what_the_real_one_does(
        self, name, rounds, real_environment_configs, tmp_path, monkeypatch
    ):
        monkeypatch.chdir(tmp_path)
        spec, _ = environments.CASES[name]
        real = environment(spec, f"--rounds={rounds}", real_environment_configs)
        ours = environment(spec, f"--rounds={rounds}")
        assert "stand-in" in ours.stderr and "stand-in" not in real.stderr
        assert (ours.exit_code, ours.stdout) == (real.exit_code, real.stdout), real.stderr
        if real.exit_code:
            assert "returned a fatal result" in real.stderr


def test_render_calls_a_real_function_as_the_real_cli_does(tmp_path):
    files = [write(tmp_path / "xr.yaml", json.dumps(XR)), ROOT / "tests/e2e/manifests/mixed.yaml"]
    address = "127.0.0.1:9444"
    with function("GO_TEMPLATING", 9444, tmp_path / "log"), Server("--workers", "1") as server:
        targets = {"function-go-templating": address, "function-ytt": server.address}
        functions = write(
            tmp_path / "functions.yaml",
            yaml.safe_dump_all(development(*t) for t in targets.items()),
        )
        real = composed(documents(render(*files, functions)))
        ours = composed(
            printed(run("render", *files, f"--function=function-go-templating={address}"))
        )
    assert set(ours) == set(real) == {"deployment", "settings", "service"}
    for name, resource in real.items():
        assert ours[name] | {"metadata": None} == resource | {"metadata": None}


@pytest.mark.parametrize("noun", ["composition", "operation"])
def test_render_takes_every_flag_of_the_real_cli(noun):
    listed = output(cli(), noun, "render", "--help")
    flags = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", listed.rpartition("\nFlags:")[2], re.MULTILINE)
    theirs = {name for pair in flags for name in pair} - {"", "-h", "--help"}
    ours = {name for flag in render_command.command.params for name in flag.opts}
    assert len(theirs) > 15
    assert theirs <= ours
