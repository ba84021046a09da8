"""Templates reach no Python object, and nothing outside their own files and values."""

import keyword
import subprocess
import sys

import pytest

from function.starlark.builtins import UNIVERSE
from function.ytt import modules
from tests.ytt.rendering import documents, error, value

SAMPLES = [
    *("None", "True", "1", "1.5", '"a"', "[]", "()", "{}", "set()", "range(1)", "len", "[].append"),
    *("(lambda: 1)", '"a".elems()', "struct.make(a=1)", "data", "data.values", "json.encode"),
    *("overlay.all", "overlay.apply([1], [])", "assert.min(1)", 'ip.parse_addr("::1")'),
    *('url.parse("a://b")', "module.make('m')", "math"),
]
PYTHON_NAMES = [
    *("__class__", "__dict__", "__globals__", "__code__", "__builtins__", "__init__", "__doc__"),
    *("__call__", "__name__", "__self__", "__closure__", "func", "real", "lock", "tree", "place"),
    *("type_name", "attr", "text", "key", "test", "parts", "numbers", "receiver", "method", ""),
    ".a",
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_no_value_shows_a_python_attribute(sample):
    assert value(f"[n for n in {PYTHON_NAMES} if hasattr({sample}, n)]") == []
    assert value(f"[n for n in {PYTHON_NAMES} if getattr({sample}, n, 7) != 7]") == []
    assert value(f"[n for n in dir({sample}) if n in {PYTHON_NAMES} or n[0] == '_']") == []
    for name in "__class__", "__dict__", "lock", "tree":
        assert f"has no .{name} field" in value(f"assert.try_to(lambda: ({sample}).{name})[1]")


@pytest.mark.parametrize("sample", SAMPLES)
def test_no_text_or_error_describes_a_python_object(sample):
    uses = [
        *("str(x)", "repr([x])", "type(x)", '"%s %r" % (x, x)', '"%d" % x', '"{!r}".format(x)'),
        *('"{0.__class__}".format(x)', '"{0[0]}".format(x)', '"{x.real}".format(x=x)', "x + 1"),
        *('"%(__class__)s" % x', "x[x]", "-x", "x < x", "x(x, x, x, x)", "x(**{'self': x})"),
        *("{x: 1}", "hash(x)", "int(x)", "sorted(x)", "fail(x)", "x in x", "len(x)"),
    ]
    tries = ", ".join(f"assert.try_to(lambda: {use})" for use in uses)
    text = value(f"[repr([{tries}]) for x in [{sample}]][0]")
    for trace in "<class", " object at", "0x7", "function.starlark", "function.ytt", ".py", "$":
        assert trace not in text


@pytest.mark.parametrize(
    "name",
    [
        *("__builtins__", "__import__", "__name__", "open", "eval", "exec", "compile", "globals"),
        *("locals", "vars", "object", "h_take", "h_nodes", "h_file", "h_table", "h_builder"),
    ],
)
def test_pythons_names_and_the_engines_own_are_undefined(name):
    assert f"undefined: {name}" in error(f"a: #@ {name}\n").message


RESERVED = "and as break class continue def del elif else except finally for from global if"
RESERVED += " import in is lambda nonlocal not or pass raise return try while with yield"


@pytest.mark.parametrize(
    "name",
    [
        *sorted(set(keyword.kwlist) - set(RESERVED.split())),
        *("__debug__", "__builtins__", "__class__", "h_nodes", "h_take", "h_v", "h_top", "ﬁ"),
        *("Ħstep", "ħ_nodes"),
    ],
)
def test_an_odd_identifier_is_an_ordinary_variable(name):
    template = (
        f"#@ fi = 0\n#@ {name} = [1]\n#@ def f({name}):\nb: #@ {name}\n#@ end\n"
        f"a: #@ [{name}, fi, f({name}=2), [{name} for {name} in [3]]]\n"
    )
    assert documents(template) == [{"a": [[1], 0, {"b": 2}, [3]]}]


def test_the_builtins_are_ytts_and_no_others():
    assert " ".join(sorted(UNIVERSE)) == (
        "False None True all any bool chr dict dir enumerate fail float getattr hasattr hash int"
        " len list max min ord print range repr reversed set sorted str tuple type zip"
    )


@pytest.mark.parametrize("module", ["os", "@ytt:os", "@ytt:arguments", "@ytt:..os", "@ytt:time"])
def test_only_ytts_modules_load(module):
    assert f"cannot load {module}" in error(f'#@ load("{module}", "x")\n').message


def test_a_file_on_disk_cannot_be_read_or_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "near.star").write_text("x = 1\n")
    for path in "near.star", "../near.star", tmp_path / "near.star":
        assert "Expected to find file" in value(f'assert.try_to(lambda: data.read("{path}"))[1]')
        assert "Expected to find file" in error(f'#@ load("{path}", "x")\n').message
    assert value("data.list()") == ["t.yml"]


AUDITED = """
import random, sys
from function import ytt
from function.ytt import modules
from tests.ytt.modules import calls
from tests.ytt.modules import compare
from tests.starlark import programs

def render(seed):
    rnd = random.Random(seed)
    makers = calls.base64, calls.ip, calls.url, calls.json_decode, calls.regexp, calls.misuse
    probes = [programs.Generator(rnd).expression_probe() for _ in range(20)]
    for files in programs.project(probes), compare.template([make(rnd) for make in makers]):
        try:
            ytt.compile({name: text.encode() for name, text in files.items()}).run().yaml()
        except ytt.Error:
            pass

for seed in range(20):
    render(seed)  # Imports what is needed.
events = set()
sys.addaudithook(lambda event, _: events.add(event.partition(".")[0]))
for seed in range(20):
    render(seed)
print(*sorted(events))
"""


def test_a_render_opens_no_file_socket_or_process():
    done = subprocess.run([sys.executable, "-c", AUDITED], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    events = set(done.stdout.split())
    assert "builtins" in events, "the hook did not see the `id` calls that freeze a file's globals"
    assert events <= {"builtins", "object", "code", "function", "sys"}


def test_no_module_tells_the_time_or_the_environment():
    members = value(f"[name for m in [{', '.join(modules.NAMES)}] for name in dir(m)]")
    assert len(members) > 60
    assert not [name for name in members if any(w in name for w in ("time", "now", "env", "rand"))]
