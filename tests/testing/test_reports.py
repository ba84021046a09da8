"""--junit, --coverage, --coverage-report and --fail-under."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.cli.authoring import LOADS, XR, composition, config_map, folder, run, step, write  # noqa: F401
from tests.testing.writing import CASE, HEAD, compose, line_of, network, passes  # noqa: F401

LARGE = "then: [{xr: {spec: {size: large}}}]\n"
OPTIONAL = config_map() + '  #@ if/end data.values.size == "large":\n  large: "true"\n'


def rows(output):
    """The coverage table, by its first column."""
    table = output.split("\n\n")[1].splitlines()[1:]
    return {name: rest for name, *rest in (line.split(maxsplit=4) for line in table)}


def test_junit_has_a_test_for_each_case():
    compose('#@ print("a \\x1b[31m<b>")\n' + config_map())
    write("tests/bad.test.yaml", HEAD + "expect: {ready: false}")
    write("tests/broken.test.yaml", "a: [")
    write(CASE, HEAD)
    assert run("test", "--junit", "out/junit.xml").exit_code == 1
    [suite] = ElementTree.parse("out/junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    good, bad, broken = suite
    assert (good.get("name"), good.find("failure")) == (str(CASE), None)
    assert good.findtext("system-out") == "a \\x1b[31m<b>"
    assert bad.findtext("failure") == "the XR's readiness\n  expected: false\n  got:      true"
    assert "not valid YAML" in broken.find("failure").get("message")


def test_a_report_that_cannot_be_written_is_an_error():
    write(CASE, HEAD)
    result = run("test", "--junit", "xr.yaml/junit.xml")
    assert (result.exit_code, "cannot write xr.yaml/junit.xml" in result.stderr) == (1, True)


def test_an_inline_template_is_counted_against_the_compositions_lines():
    condition = int(line_of('== "large"').rpartition(":")[2])
    missed = f"{condition} never true, {condition + 1}-{condition + 5}"
    assert rows(passes("", "--coverage")) == {
        "composition.yaml": ["27/32", "1/2", "82.3%", missed],
        "Total": ["27/32", "1/2", "82.3%"],
    }
    assert rows(passes(LARGE, "--coverage"))["composition.yaml"] == ["32/32", "2/2", "100.0%"]


def test_cases_of_both_versions_add_up():
    write("large.yaml", XR.replace("small", "large"))
    write("tests/old.test.yaml", HEAD.replace("beta", "alpha").replace("xr.yaml", "large.yaml"))
    write(CASE, HEAD)
    assert rows(run("test", "--update", "--coverage").stdout)["Total"][2] == "100.0%"


def test_equal_templates_in_two_steps_are_counted_apart():
    forced = "values: [{source: Composite}, {source: Inline, inline: {size: large}}]"
    steps = step(OPTIONAL, "autoReady: true"), step(OPTIONAL, f"autoReady: true\n{forced}", "two")
    write("composition.yaml", composition(*steps))
    missed = rows(passes("", "--coverage"))["composition.yaml"][3]
    assert missed == "31 never true, 32, 54 never false"


def test_folders_and_libraries_are_counted_in_their_local_files():
    load = '#@ load("@common:size.star", "size")\n'
    write("templates/a.yml", LOADS + load + config_map("#@ size(1)"))
    write("templates/more/b.yml", load + "#@ size(1)\n")
    write("common/size.star", 'def size(n):\n  return "big" if n > 1 else "small"\nend\n')
    document = yaml.safe_load(Path("composition.yaml").read_text())
    given = document["spec"]["pipeline"][0]["input"]
    del given["inline"]
    given |= {
        "source": "FileSystem",
        "fileSystem": {"dirPath": "/t"},
        "libraries": {"common": "/c"},
    }
    write("composition.yaml", json.dumps(document))
    assert rows(passes("mounts: {/t: ../templates, /c: ../common}", "--coverage")) == {
        "common/size.star": ["2/2", "1/2", "75.0%", "2 never true"],
        "templates/a.yml": ["11/11", "0/0", "100.0%"],
        "templates/more/b.yml": ["2/2", "0/0", "100.0%"],
        "Total": ["15/15", "1/2", "94.1%"],
    }


def test_an_artifact_is_counted_in_the_folder_that_stands_in_for_it():
    write("local/config/a.yml", LOADS + '#@ load("@common:b.star", "b")\n' + config_map("#@ b"))
    document = yaml.safe_load(Path("composition.yaml").read_text())
    given = document["spec"]["pipeline"][0]["input"]
    del given["inline"]
    given |= {
        "source": "OCI",
        "oci": {"ref": f"127.0.0.1:1/team/app@sha256:{'0' * 64}", "path": "config"},
        "libraries": {"common": {"files": {"b.star": "LIBRARY"}}},
    }
    text = yaml.safe_dump(document).replace("LIBRARY", "|\n" + " " * 14 + 'b = "b"')
    write("composition.yaml", text)
    found = rows(passes("mounts: {'127.0.0.1:1/team/app': ../local}", "--coverage"))
    assert found["local/config/a.yml"][0] == "11/11"
    assert found["composition.yaml"][0] == "1/1"


def test_a_template_that_is_no_block_is_counted_by_its_own_lines():
    write("composition.yaml", json.dumps(yaml.safe_load(Path("composition.yaml").read_text())))
    assert rows(passes("", "--coverage"))["composition.yaml#main/inline.yml"][3].startswith("22 ")


def test_the_report_is_cobertura():
    passes("", "--coverage-report", "coverage.xml")
    root = ElementTree.parse("coverage.xml").getroot()
    assert (root.get("lines-covered"), root.get("lines-valid")) == ("27", "32")
    assert root.get("branch-rate") == "0.5"
    [file] = root.iterfind("packages/package/classes/class")
    lines = {f"{file.get('filename')}:{line.get('number')}": line for line in file.iter("line")}
    assert lines[line_of("kind: NAT")].get("hits") == "0"
    assert int(lines[line_of("kind: VPC")].get("hits")) > 0
    assert lines[line_of('== "large"')].get("condition-coverage") == "50% (1/2)"


def test_fail_under_fails_a_run_whose_cases_pass():
    passes("", "--fail-under", "82.3")
    result = run("test", "--fail-under", "82.4")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "1 passed, 0 failed")
    assert result.stderr == "Error: the coverage is 82.3%, which is under 82.4%\n"
    passes(LARGE, "--fail-under", "100")


@pytest.mark.parametrize(
    "flags",
    [("--fail-under", "101"), ("--fail-under", "nan"), ("--coverage", "--ytt-binary", "sh")],
)
def test_a_misused_flag_is_refused(flags):
    write(CASE, HEAD)
    assert run("test", *flags).exit_code == 2
