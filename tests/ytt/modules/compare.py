"""Compares many calls in one run of each engine, since starting ytt costs more than a call."""

from tests.differential.oracle import assert_same, count_probes, embedded, folder_of, official
from tests.ytt.modules.calls import MEMBERS

CALLS_PER_CASE = 20
# Each is listed in docs/ytt.md. For most of them ytt panics, and `assert.try_to` catches that.
REFUSALS = [
    "a map or an array cannot be a key",
    "needs quotes inside [] or {}",
    "found unexpected ':'",
    "a comma follows a tag",
    "a comma or a bracket follows a tag",
    "lines must end in LF or CRLF",
    "(ytt crashes on this)",
    "repeats the key",
    "is not an IPv6 address",
    "RE2 cannot compile",
    "expected a dict, but was None",
    "its text cannot be read",
]


def template(calls):
    """A template that prints each call's result or error."""
    loads = [f'#@ load("@ytt:{name}", "{name}")\n' for name in ["assert", *MEMBERS]]
    items = [f"- #@ repr(assert.try_to(lambda: {call}))\n" for call in calls]
    return {"calls.yml": "".join([*loads, "---\n", *items])}


def assert_same_calls(generate, random):
    _compare([generate(random) for _ in range(CALLS_PER_CASE)])


def _compare(calls):
    if len(calls) == 1:
        assert_same(template(calls), may_refuse=REFUSALS, probes=True)
        return
    with folder_of(template(calls)) as folder:
        ours = embedded(folder, ["-f", "."])
        if ours.error is None and ours == official(folder, ["-f", "."]):
            count_probes(ours.output)
            return
    _compare(calls[: len(calls) // 2])
    _compare(calls[len(calls) // 2 :])
