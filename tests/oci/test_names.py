"""References and --registries. Nothing here opens a connection."""

import pytest

from function.oci.artifact import RegistryError
from function.oci.reference import parse_reference
from function.oci.registries import Registries

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"oci://R.example.org:5000/a/b:v1@{DIGEST}", f"r.example.org:5000/a/b@{DIGEST}"),
        ("localhost/a__b--c:V_1.2", "localhost/a__b--c:V_1.2"),
        ("[::1]:5000/a", "[::1]:5000/a"),
        ("index.docker.io/a", "docker.io/library/a"),
    ],
)
def test_a_reference_has_one_spelling(text, expected):
    assert str(parse_reference(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("team/app", "registry's host"),
        ("me:secret@r.example.org/a", "registry's host"),
        ("r.example.org:99999/a", "registry's host"),
        ("https://r.example.org/a", "leave out https://"),
        ("r.example.org/team/../other", "repository's name"),
        ("r.example.org/Team", "repository's name"),
        ("r.example.org/a?b", "repository's name"),
        ("r.example.org/a:", "a tag is"),
        (f"r.example.org/a@{DIGEST}\n", "a digest is"),
        ("r.example.org/a@sha256:abc", "a digest is"),
    ],
)
def test_a_bad_reference_says_what_is_wrong(text, expected):
    with pytest.raises(ValueError, match=expected):
        parse_reference(text)


@pytest.mark.parametrize(
    ("listed", "reference", "scheme"),
    [
        ("r.example.org", "r.example.org:443/a/b", "https"),
        ("x.example.org, http://r.example.org:5000/team/", "r.example.org:5000/team/a", "http"),
        ("r.example.org/team/a", "r.example.org/team/a", "https"),
        ("*.example.org", "r.example.org/a", "https"),
        ("", "r.example.org/a", None),
        ("r.example.org/team", "r.example.org/team-b/a", None),
        ("r.example.org", "r.example.org:5000/a", None),
        ("r.example.org", "r.example.org.example.net/a", None),
        ("*.example.org", "rexample.org/a", None),
    ],
)
def test_registries_match_whole_names(listed, reference, scheme):
    registries = Registries.parse(listed)
    if scheme:
        assert registries.schemes(parse_reference(reference)) == [scheme]
    else:
        with pytest.raises(RegistryError, match="--registries"):
            registries.schemes(parse_reference(reference))


def test_the_commands_use_plain_http_only_on_this_machine():
    assert Registries().schemes(parse_reference("r.example.org/a")) == ["https"]
    assert Registries().schemes(parse_reference("localhost:5000/a")) == ["https", "http"]


@pytest.mark.parametrize("text", ["*", "ftp://a.example.org", "a.example.org/b:v1", "u:p@a.org"])
def test_a_bad_list_is_refused(text):
    with pytest.raises(ValueError, match="expected HOST"):
        Registries.parse(text)
