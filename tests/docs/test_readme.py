"""The README's first screen shows what the example has, and what the command prints."""

import re
import shlex
import textwrap

import pytest

from tests.cli.authoring import run
from tests.docs.pages import ROOT, tokens

FENCES = [token for token in tokens(ROOT / "README.md") if token.type == "fence"]


def test_the_template_and_the_case_are_the_examples():
    template, case = (token.content for token in FENCES if token.info == "yaml")
    excerpt = textwrap.indent(template.removeprefix("#! ...\n"), " " * 8)
    assert excerpt in (ROOT / "example/hold/composition.yaml").read_text()
    assert case == (ROOT / "example/hold/tests/whole-life.test.yaml").read_text()


@pytest.mark.parametrize("session", [token.content for token in FENCES if token.info == "console"])
def test_the_command_prints_what_is_shown(session, monkeypatch):
    monkeypatch.chdir(ROOT)
    command, _, shown = session.partition("\n")
    output = run(*shlex.split(command.removeprefix("$ function-ytt "))).output
    assert re.fullmatch(r"(?:.*\n)+".join(map(re.escape, shown.split("...\n"))), output), output
