"""The real CLI's render command, which has changed its name and flags between versions."""

import functools
import re

import yaml

from tests.e2e.programs import attempt, output, program

NAME = "crossplane.io/composition-resource-name"


@functools.cache
def cli_version():
    printed = output(program("CROSSPLANE"), "version", "--client")
    return tuple(map(int, re.search(r"v(\d+)\.(\d+)", printed).groups()))


def render(*arguments, operation=False):
    version = cli_version()
    if version >= (2, 3):
        noun = "operation" if operation else "composition"
        command = [noun, "render", "--crossplane-binary", program("CROSSPLANE_CORE")]
    elif operation:
        command = ["alpha", "render", "op"]
    else:
        command = ["render"] if version >= (1, 17) else ["beta", "render"]
    return attempt(program("CROSSPLANE"), *command, *arguments)


def composed(documents):
    """The composed resources among a render's documents, by name."""
    annotated = [(each.get("metadata", {}).get("annotations", {}), each) for each in documents]
    return {annotations[NAME]: each for annotations, each in annotated if NAME in annotations}


def documents(done):
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]
