"""Templates and libraries from artifacts, which the test hands over as the server would."""

import gzip
import tarfile
import tracemalloc

import pytest

from function.compose import Composer, Config, limits
from function.compose.artifacts import Wanted
from function.compose.sources import base
from function.oci.artifact import Layer
from tests.compose.harness import Answer, made, request, thing
from tests.oci.registry import entry, tar, tgz

REF = "registry.example.org/team/app@sha256:" + "0" * 64
A, B = thing("a"), thing("b")


def link(name, target):
    return entry(name, tarfile.SYMTYPE, target)


def render(*layers, **oci):
    artifact = tuple(each if isinstance(each, Layer) else Layer(each) for each in layers)
    message = request(source="OCI", oci={"ref": REF, **oci}).SerializeToString()
    return Answer(Composer(Config()).run(message, {Wanted(REF, ""): artifact}))


def test_a_call_asks_for_all_its_artifacts_and_is_fatal_until_it_has_them():
    other = REF[:-1] + "1"
    template = '#@ load("@net:n.star", "n")\n#@ load("@own:m.star", "m")\n' + thing(
        "a", "v: #@ n + m"
    )
    libraries = {
        "net": {"oci": {"ref": other, "path": "lib"}},
        "own": {"files": {"m.star": "m = 2"}},
    }
    message = request(source="OCI", oci={"ref": REF}, libraries=libraries).SerializeToString()
    composer = Composer(Config())
    first = Answer(composer.run(message))
    assert "has not been fetched" in first.fatal
    own, net = first.outcome.wanted
    assert f"cannot fetch {other}: why" in composer.run(message, {net: "why"}).message
    fetched = {own: (Layer(tgz({"a.yml": template})),), net: (Layer(tgz({"lib/n.star": "n = 1"})),)}
    assert Answer(composer.run(message, fetched)).resources == {"a": made(v=3)}
    assert Answer(composer.run(message)).resources == {"a": made(v=3)}


def test_a_small_layer_does_not_claim_the_memory_of_the_largest():
    tracemalloc.start()
    try:
        answer = render(tgz({"a.yml": A}))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(answer.resources) == ["a"]
    assert peak < limits.MAX_ARTIFACT_BYTES


def test_what_one_secret_opened_is_not_given_to_another():
    def message(credentials):
        oci = {"ref": REF, "credentials": "pull" if credentials else None}
        return request(source="OCI", oci=oci, credentials=credentials).SerializeToString()

    composer, secret = Composer(Config()), {"pull": {"password": b"one"}}
    fetched = {Wanted(REF, "pull"): (Layer(tgz({"a.yml": A})),)}
    assert composer.run(message(secret), fetched).label == "success"
    assert composer.run(message({"pull": {"password": b"two"}})).wanted
    assert composer.run(message(None)).wanted
    assert (
        'named "pull" (did you mean "pul"?)' in composer.run(message({"pul": {"a": b""}})).message
    )


@pytest.mark.parametrize(
    ("layers", "path"),
    [
        ([tgz({"./a.yml": A, "sub/b.yml": B, ".git/c.yml": A}, entry(".", tarfile.DIRTYPE))], "."),
        ([tar({"config/a.yml": A, "config/b.yml": B, "c.yml": A})], "./config/"),
        ([Layer(A.encode(), "t/a.yml"), tgz({"t/sub/b.yml": B})], "t"),
        (
            [tgz({"a.yml": "old: 1", "c.yml": A}), tgz({"a.yml": A, "b.yml": B, ".wh.c.yml": ""})],
            ".",
        ),
        ([tgz({"d/c.yml": A}), tgz({"d/a.yml": A, "d/.wh..wh..opq": "", "b.yml": B})], "."),
        ([tgz({"d/c.yml": A, "a.yml": A}), tgz({"d/b.yml": B, ".wh.d": ""})], "."),
        ([tgz({"x/a": A, "y/b.yml": B}, link("t/a.yml", "../x/a"), link("t/y", "../y/"))], "t"),
        ([tgz({"a.yml": A, ".b": B}, entry("b.yml", tarfile.LNKTYPE, ".b"))], "."),
    ],
)
def test_layers_apply_in_order_with_their_whiteouts_and_links(layers, path):
    assert render(*layers, path=path).resources == {"a": made(), "b": made()}


WHOLE = tar({"a.yml": A, "b.yml": B})


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (tgz({"a.yml": A, "../b.yml": B}), "../b.yml leads outside the artifact"),
        (tgz({"a.yml": A, "/b.yml": B}), "/b.yml leads outside the artifact"),
        (Layer(B.encode(), "../b.yml"), "leads outside the artifact"),
        (tgz({"a.yml": A}, link("b.yml", "../a.yml")), "link b.yml leads outside the artifact"),
        (tgz({"a.yml": A}, link("b.yml", "/a.yml")), "link b.yml leads outside the artifact"),
        (tgz({"a.yml": A}, link(".d", "."), link("b", ".d/../a.yml")), "leads outside"),
        (tgz({"a.yml": A}, entry("b", tarfile.LNKTYPE, "../a.yml")), "leads outside"),
        (
            tgz({"a.yml": A}, link("d", "."), entry("d/e", tarfile.DIRTYPE)),
            "under a file or a link",
        ),
        (tgz({"a.yml": A}, link("b", "b")), "too many links"),
        (tgz({"a.yml": A}, link("b", ".")), "link to a folder that holds it"),
        (tgz({"a.yml": A}, link("b.yml", "gone")), "leads to nothing"),
        (tgz({"a.yml": A}, entry("b.yml", tarfile.FIFOTYPE)), "b.yml is not a regular file"),
        (tgz({"d/" * 33 + "a.yml": A}), "more than 32 folders deep"),
        (WHOLE[:1024] + b"damaged" + WHOLE[1031:], "neither a whole tar archive"),
        (WHOLE[:1100], "neither a whole tar archive"),
        (gzip.compress(WHOLE)[:-20], "gzip data is damaged"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
        (tgz({"README.md": "Notes"}), "gives no template"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_artifact_that_cannot_be_read_whole_is_fatal(layer, expected):
    assert expected in render(layer).fatal


def test_a_wrong_path_says_what_is_there():
    layer = tgz({"config/a.yml": A})
    assert 'there is no "confg" (did you mean "config"?)' in render(layer, path="confg").fatal
    assert "is a file" in render(layer, path="config/a.yml").fatal
    assert "a folder inside the artifact" in render(layer, path="../config").fatal


def test_a_folders_limits_hold_while_unpacking(monkeypatch):
    bomb = gzip.compress(bytes(limits.MIB), 1) * 4000
    assert "more than 20 MiB" in render(bomb).fatal
    half = bytes(limits.MAX_TEMPLATE_BYTES // 2 + 1)
    assert "more than 20 MiB" in render(Layer(half, "a"), Layer(half, "b")).fatal
    assert "more than 20 MiB" in render(Layer(half, "a"), tar({}, link("b", "a"))).fatal
    monkeypatch.setattr(base, "MAX_FILES", 50)
    assert "files and folders" in render(tar({f".{n}": "" for n in range(51)})).fatal
    doubling = [link(f"{n}/{name}", f"../{n + 1}") for n in range(20) for name in "ab"]
    assert "files and folders" in render(tar({"20/a": ""}, *doubling)).fatal


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"source": "OCI"}, "source OCI needs oci.ref"),
        ({"oci": {"ref": "r.example.org/a:v1"}}, "pin it with: function-ytt pack"),
        ({"libraries": {"a": {}}}, "libraries.a: set either files or oci"),
        ({"libraries": {"a": {"file": {}}}}, 'libraries.a.file (did you mean "files"?)'),
        ({"libraries": {"a": {"oci": {"ref": REF, "pth": "a"}}}}, '(did you mean "path"?)'),
        ({"libraries": {"a": 1}}, "must be a string or a map with files or oci"),
        ({"libraries": {"a": {"files": {"../b": ""}}}}, "cannot be a template's path"),
    ],
)
def test_a_mistake_in_the_input_is_named(embedded, fields, expected):
    assert expected in embedded(A, **fields).fatal
