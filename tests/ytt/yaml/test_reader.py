import gc
import random

import pytest

from function.ytt.yaml.reader import YamlError, load, parse
from tests.ytt.yaml import texts
from tests.ytt.yaml.texts import walk


def owners(text):
    """Each comment's text, with the line and key of the item that has it."""
    items = walk(parse(text.encode(), "f.yml"))
    return {comment.text: (item.line, item.key) for item in items for comment in item.comments}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#above\n- a: 1 #beside\n", {"above": (2, None), "beside": (2, "a")}),
        ("#above\n---\na: 1\n#last\n", {"above": (2, None), "last": (0, None)}),
        ("-\n  #under\n  text #beside\n- 2\n", {"under": (4, None), "beside": (4, None)}),
        ("a: | #dropped\n  #text\n#kept\nb: 'x #y' #z\n", {"kept": (4, "b"), "z": (4, "b")}),
        ("a: &x #between\n  'q #r'\n", {"between": (1, "a")}),
        ("é: é #é\r\n", {"Ã©": (1, "Ã©")}),
    ],
)
def test_a_comment_goes_to_the_item_that_ytt_gives_it_to(text, expected):
    assert owners(text) == expected


def test_an_array_item_has_the_line_of_the_mark_before_it():
    document = parse(b"- #\n\n  a\n- [\n  b\n  ,\n  # c\n  d]\n", "f.yml")[0]
    assert [item.line for item in walk(document.value.items)] == [1, 4, 4, 6]


def test_repeated_and_merged_keys_stay_items_until_loaded():
    text = b"a: 1\n<<: {a: 2, b: 3}\n"
    assert [item.key for item in parse(text, "f.yml")[0].value.items] == ["a", "a", "b"]
    assert load(text, "f.yml") == [{"a": 2, "b": 3}]


def test_text_that_looks_like_a_stand_in_is_kept():
    [value] = load('["\\U000F0000\U000f0001", "\\\'", a:]'.encode(), "f.yml")
    assert value == ["\U000f0000\U000f0001".encode().decode("latin-1"), "'", "a:"]


def bomb(seed):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join([f"a0: &a0 {seed}", *levels]).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\n b: 2\n", "f.yml:2: mapping values are not allowed"),
        (b"a:\n\tb: 1\n", "f.yml:2: .* indent with spaces"),
        (b"a:\xc2\xa01\nb: 2\n", "f.yml:2: .*line 1 has a no-break space"),
        (b"a: 1\nb: 'open\n\n\n", "f.yml:2: found unexpected end of stream"),
        (b"\xef\xbb\xbf#! note\na: 1\n", "f.yml:2: .* byte order mark"),
        (b"a: 1\nb: \xe9t\xe9\n", "f.yml:2: .* save the file as UTF-8"),
        ("a: 1".encode("utf-16"), "f.yml:1: .* save the file as UTF-8"),
        (b"a: 1\nb: \x1b\n", "f.yml:2: control characters .* U.001B"),
        (b"a: 1\rb: 2\rc: 3\r", "f.yml:1: lines must end in LF or CRLF"),
        (b"a: 1\nb: {{ x }}\n", "f.yml:2: a map or an array cannot be a key"),
        (b'a: "x\n  \\/"\n', "f.yml:2: found unknown escape"),
        (b"a: [b?c]\n", "f.yml:1: .* needs quotes"),
        (b"a: [b :]\n", "f.yml:1: .* quote the string"),
        (b"a: [!t, b]\n", "f.yml:1: a comma follows a tag"),
        (b"%YAML 1.2\n---\n", "f.yml:1: .* ytt reads YAML 1.1"),
        (b"a: &x [*x]\n", "f.yml:1: anchor 'x' value contains itself"),
        (b"a: &x 1\n---\nb: *x\n", "f.yml:3: unknown anchor 'x'"),
        (b"a: &x {}\n<<: [*x]\n", "f.yml:2: .* takes one map"),
        pytest.param(bomb("x"), "f.yml:7: aliases expand to more than 500,000", id="bomb"),
        pytest.param(bomb("x" * 10**6), "f.yml:3: aliases expand", id="bomb of long strings"),
        pytest.param(b"[" * 201 + b"]" * 201, "more than 200 levels", id="201 levels"),
        pytest.param(b"[" * 10_000 + b"]" * 10_000, "more than 200 levels", id="deep flow"),
        pytest.param(b"- " * 10_000, "more than 200 levels", id="deep block"),
        pytest.param(
            b"- &x " + b"[" * 199 + b"]" * 199 + b"\n- [*x]", "f.yml:2: .* 200 levels", id="alias"
        ),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(content, message):
    with pytest.raises(YamlError, match=message):
        parse(content, "f.yml")
    assert gc.isenabled()


def test_200_levels_are_read():
    assert repr(load(b"[" * 200 + b"]" * 200, "f.yml")) == "[" * 201 + "]" * 201


@pytest.mark.parametrize("scalar", ["yes", "null", "01", "+1", ".5", "a b", "a:b", "2001-01-01"])
def test_strict_mode_refuses_an_ambiguous_scalar_unless_it_is_quoted(scalar):
    with pytest.raises(YamlError, match="Strict parsing"):
        load(f"k: {scalar}".encode(), "f.yml", strict=True)
    assert load(f"k: '{scalar}'".encode(), "f.yml", strict=True) == [{"k": scalar}]


def test_any_text_gives_documents_or_an_error_with_a_line():
    generator = random.Random(0)
    read = 0
    for index in range(3000):
        text = texts.noise(generator)
        if index % 3 == 0:
            text = texts.damaged(generator, texts.commented(generator, lambda beside: "#! note"))
        try:
            documents = parse(text.encode(), "f.yml", strict=index % 7 == 0)
        except YamlError as error:
            assert error.line >= 1, text
            continue
        read += 1
        lines = text.splitlines()
        for item in walk(documents):
            for comment in item.comments:
                written = "#" + comment.text.encode("latin-1").decode()
                assert lines[comment.line - 1].endswith(written), text
    assert read > 500
