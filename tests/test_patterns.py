"""Before Python 3.11.5, `(?:...)*+` keeps what its last, failed round read. `(?>...)*+` is right.

Debian 12 has 3.11.2. This finds the first form on any version.
"""

import importlib
import pkgutil
import re
from re import _parser

import function

SAFE = {"LITERAL", "NOT_LITERAL", "IN", "ANY", "ATOMIC_GROUP"}


def repeats_unsafely(node):
    if not isinstance(node, tuple | list | _parser.SubPattern):
        return False
    if len(node) and node[0] is _parser.POSSESSIVE_REPEAT:
        body = node[1][2]
        if len(body) > 1 or str(body[0][0]) not in SAFE:
            return True
    return any(map(repeats_unsafely, node))


def test_the_two_forms_are_told_apart():
    assert repeats_unsafely(_parser.parse("x|(y(?:ab|c)*+)"))
    assert not repeats_unsafely(_parser.parse("x|(y(?>ab|c++)*+)"))


def test_every_possessive_group_is_atomic():
    patterns = {
        f"{module.name}.{name}": _parser.parse(value.pattern, value.flags)
        for module in pkgutil.walk_packages(function.__path__, "function.")
        if not module.name.endswith("__main__")
        for name, value in vars(importlib.import_module(module.name)).items()
        if isinstance(value, re.Pattern)
    }
    assert "function.starlark.scanner._TOKEN" in patterns
    assert [name for name, parsed in patterns.items() if repeats_unsafely(parsed)] == []
