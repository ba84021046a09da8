"""Short ways to render with the public API."""

import pytest

from function import ytt
from function.ytt import modules


def program(template, **files):
    """`template` is t.yml. In the names of other files, `_` stands for a dot."""
    named = {name.replace("_", "."): text for name, text in files.items()} | {"t.yml": template}
    return ytt.compile({name: text.encode() for name, text in named.items()})


def documents(template, **files):
    return [document.data for document in program(template, **files).run().documents]


def value(expression):
    """What an expression gives, with every module loaded."""
    loads = "".join(f'#@ load("@ytt:{name}", "{name}")\n' for name in modules.NAMES)
    [[found]] = documents(f"{loads}---\n- #@ {expression}\n")
    return found


def error(template, **files):
    with pytest.raises(ytt.Error) as caught:
        documents(template, **files)
    return caught.value
