"""Templates that behave, and templates that do not. The soak test sends these too."""

from tests.server.running import request

HEALTHY = """\
#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    ytt.fn.crossplane.io/composition-resource-name: settings
data:
  word: #@ data.values.word
"""


def preceded_by(*code):
    return "".join(f"#@ {line}\n" for line in code) + HEALTHY


def healthy(word="hello", template=HEALTHY, **options):
    return request(template, spec={"word": word}, **options)


def word(response):
    """What a healthy request's response says, or its results if it failed."""
    if "settings" not in response.desired.resources:
        return list(response.results)
    return response.desired.resources["settings"].resource["data"]["word"]


LOOP = ("for i in range(1000000000):", "for j in range(1000000000):", "k = j", "end", "end")
ENDLESS_LOOP = preceded_by(*LOOP)
DOUBLING_STRING = preceded_by(
    "def grow():", "s = 'x'", "for i in range(64):", "s = s + s", "end", "end", "grow()"
)
_ALIASES = "".join(f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))

# Each is the fields of an input, and a pattern for the message that it must fail with.
TIME, MEMORY = "time limit", "memory limit"
BAD = {
    "endless loop": ({"template": ENDLESS_LOOP}, TIME),
    "endless recursion": (
        {"template": preceded_by("def f(n):", "return f(n + 1)", "end", "f(0)")},
        "recurs|deep",
    ),
    "doubling string": ({"template": DOUBLING_STRING}, MEMORY),
    "huge list": ({"template": preceded_by("x = [0] * 1000000000")}, f"{MEMORY}|excessive"),
    "alias bomb": ({"template": f"{HEALTHY}spec:\n  a0: &a0 x\n{_ALIASES}"}, "alias"),
    "load cycle": (
        {
            "template": preceded_by("load('a.star', 'a')"),
            "files": {
                "a.star": "load('b.star', 'b')\na = 1",
                "b.star": "load('a.star', 'a')\nb = 1",
            },
        },
        "cycle",
    ),
    "list that holds itself": (
        {"template": preceded_by("x = []", "x.append(x)") + "spec: #@ x\n"},
        "itself|deep",
    ),
    "nested YAML": ({"template": f"{HEALTHY}spec: {'[' * 10_000}{']' * 10_000}\n"}, "deep|nest"),
    "nested expression": (
        {"template": preceded_by(f"x = {'[' * 10_000}{']' * 10_000}")},
        "deep|nest",
    ),
    "nested value": (
        {
            "template": preceded_by(
                *("def nest():", "x = []", "for i in range(10000):", "x = [x]", "end"),
                *("return x", "end"),
            )
            + "spec: #@ nest()\n"
        },
        "deep|nest",
    ),
}
