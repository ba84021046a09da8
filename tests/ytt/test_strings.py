"""The strings that a file has, without running it."""

import pytest

from function import ytt
from function.ytt.strings import strings


@pytest.mark.parametrize(
    ("text", "form", "role"),
    [
        ("kind: Subnet", "Subnet", "kind"),
        ('a: #@ label("subnet-" + zone)', "subnet-{}", "label(0)"),
        ('a: #@ xp.label(1, "%s-logs" % zone)', "{}-logs", "label(1)"),
        ('a: #@ label(also=["old"])', "old", "label(also)"),
        ("a: #@ label(*names)", "{}", "label(*)"),
        ("#@ other = xp.label", "{}", "label(*)"),
        ('#@ if False:\na: #@ {"b": "c"}\n#@ end', "c", "b"),
    ],
)
def test_a_string_has_its_role(text, form, role):
    assert (form, role) in strings(ytt.File("t.yml", text.encode()))


def test_a_comment_has_none():
    found = strings(ytt.File("t.yml", b"#! previously\n#@ x = 1  # previously\na: #@ x\n"))
    assert not [each for each in found if "previously" in "".join(each)]
