"""Follows the tutorial word for word in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.docs.pages import TUTORIAL, tokens


def follow(folder, commands):
    """Save each YAML block under the name before it, run each `$` line, and count those."""
    environment = {"PATH": f"{commands}{os.pathsep}{os.defpath}"}
    paragraph, count = "", 0
    for token in tokens(TUTORIAL):
        if token.type == "inline":
            paragraph = token.content
        elif token.type == "fence" and token.info == "yaml":
            (file,) = re.findall(r"`([^`]+)`:\Z", paragraph)
            (folder / file).write_text(token.content)
        elif token.type == "fence":
            assert token.info == "console"
            for session in re.split(r"^\$ ", token.content, flags=re.MULTILINE)[1:]:
                command, *shown = session.splitlines()
                output = subprocess.run(
                    command,
                    shell=True,
                    cwd=folder,
                    env=environment,
                    text=True,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=120,
                ).stdout
                lines = [r"(.*\n)+?" if line == "..." else re.escape(line + "\n") for line in shown]
                assert re.fullmatch("".join(lines), output), f"$ {command}\n{output}"
                count += 1
    return count


def test_the_tutorial_works_word_for_word(tmp_path):
    assert follow(tmp_path, Path(sys.executable).parent) == TUTORIAL.read_text().count("\n$ ")
