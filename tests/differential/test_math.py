"""`@ytt:math` may differ from ytt in its last digits, but not in what templates count with."""

import math
import platform
import random

import pytest
import yaml

from tables import whole_numbers
from tests.differential.conftest import LONG
from tests.differential.oracle import embedded, folder_of, official
from tests.ytt.modules.calls import literal

pytestmark = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64"),
    reason="ytt's own math rounds differently on other processors",
)

UNARY = ["exp", "log", "gamma"]
UNARY += [a + name + h for a in ("", "a") for name in ("sin", "cos", "tan") for h in ("", "h")]
BINARY = ["pow", "atan2", "hypot", "log"]
SPECIAL = [0.0, 0.5, 1.0, 2.0, 3.0, 200.5, 1000.0, 1001.0, math.inf]
SPECIAL += [-number for number in SPECIAL] + [math.nan]
TOP = 50 * LONG or 5000


def both(expression):
    """Our value and ytt's."""
    source = f"""\
#@ load("@ytt:math", "math")
#@ def whole(x): return "%d %d" % (math.floor(x), math.ceil(x))
#@ def powers(b): return [int("1" + "0" * k, b) for k in range(int(64 / math.log(b, 2)))]
--- #@ {expression}
"""
    with folder_of({"t.yml": source}) as folder:
        answers = [engine(folder, ["-f", "."]) for engine in (embedded, official)]
    assert [answer.error for answer in answers] == [None, None]
    return [yaml.load(answer.output, yaml.CSafeLoader) for answer in answers]


@pytest.mark.parametrize(
    "expression",
    [
        f"[whole(math.log(n, b)) for b in (2, 3, 10, 16, 1024) for n in range(1, {TOP})]",
        "[whole(math.log(n + d, b)) for b in range(2, 37) for n in powers(b)[1:]"
        " for d in (-1, 0, 1) if not d or n < 1e12]",
        "[whole(math.log(n) / math.log(b)) for b in range(2, 1025) for n in (b * b, b * b * b)]",
        "[math.log(1 / n, b) for b in (2, 10) for n in powers(b)]",
        "[math.log(math.pow(2, k), 2) for k in range(-1000, 1024)]",
        "[math.pow(2, k) for k in range(-1080, 1030)]",
        "[math.pow(10, k) for k in range(-300, 301)]",
        "[math.pow(b, k) for b in range(-40, 41) for k in range(-12, 40)]",
        "[math.pow(b / 100, k) for b in range(1, 300) for k in range(-5, 13)]",
        "[math.pow(n, y) for n in range(1000) for y in (0.5, -0.5)]",
        f"[whole(math.pow(n, 1 / k)) for k in (3, 4, 5) for n in range({TOP})]",
        "[math.hypot(a, b) for a in range(0, 120) for b in range(a, 120)]",
        "[math.gamma(n) for n in range(1, 20)]",
        "[whole(f(math.radians(d))) for f in (math.sin, math.cos) for d in range(-360, 361, 15)]",
        "[whole(math.tan(math.radians(d))) for d in range(-315, 316, 90)]",
    ],
)
def test_what_a_template_would_use_as_a_whole_number_is_ytts(expression):
    ours, theirs = both(expression)
    assert ours == theirs


def agree(ours, theirs):
    if not (math.isfinite(ours) and ours):
        return repr(float(ours)) == repr(float(theirs))
    return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-15)


def assert_close(calls):
    texts = [f"math.{name}({', '.join(map(literal, args))})" for name, *args in calls]
    # In a string, because a YAML reader would lose the sign of a zero.
    shown = "[x if x and x - x == 0 else str(x) for x in [" + ", ".join(texts) + "]]"
    results = zip(texts, *(map(float, values) for values in both(shown)), strict=True)
    assert [result for result in results if not agree(*result[1:])] == []


def test_nan_infinities_and_signed_zeros_are_ytts():
    assert_close(
        [(name, x) for name in UNARY for x in SPECIAL]
        + [(name, x, y) for name in BINARY for x in SPECIAL for y in SPECIAL]
    )


def test_other_results_differ_at_most_in_their_last_digits():
    rng = random.Random(LONG)

    def number():
        return rng.uniform(-1, 1) * rng.choice([1, 1, 10, 100])

    assert_close(
        [(name, number()) for name in UNARY for _ in range(LONG or 50)]
        + [(name, number(), number()) for name in BINARY for _ in range(LONG or 50)]
    )


def test_the_table_is_what_its_generator_writes(ytt_binary):
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("the table lists the differences from glibc")
    assert whole_numbers.source(str(ytt_binary)) == whole_numbers.TABLE.read_text()
