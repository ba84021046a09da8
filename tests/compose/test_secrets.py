import base64
import json
import re

import pytest

from function.compose.redaction import Secrets
from tests.compose.harness import DATA, XP, meta, schema, thing

SECRET = "hunter2-Zq9/x+w"
ENCODED = base64.b64encode(SECRET.encode()).decode()
LOADS = XP + '#@ load("@ytt:base64", "base64")\n#@ load("@ytt:json", "json")\n'
KUBERNETES_SECRET = {"apiVersion": "v1", "kind": "Secret", "data": {"k": ENCODED}}
SOURCES = {
    'xp.credentials("c")["k"]': {"credentials": {"c": {"k": SECRET.encode()}}},
    'xp.connection("db")["k"]': {"connections": {"db": {"k": SECRET.encode()}}},
    'base64.decode(xp.observed("s", "data.k"))': {"observed": {"s": KUBERNETES_SECRET}},
    'base64.decode(xp.required("s")[0]["data"]["k"])': {"required": {"s": [KUBERNETES_SECRET]}},
}


def everything_shown(answer):
    outcome = answer.outcome
    shown = [outcome.message, outcome.prints, outcome.values]
    return repr(shown) + str(answer.message.results) + str(answer.message.conditions)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "template",
    [
        "#@ fail(s, base64.encode(s))\n" + thing("a"),
        "#@ int(s)\n" + thing("a"),
        "#@ print(s, base64.encode(s))\n" + thing("a"),
        thing("a").replace("metadata:", "metadata:\n  name: #@ s"),
        thing("a", hold="#@ s"),
        meta("Results", "results:\n- severity: Warning\n  message: #@ s\n  reason: #@ s"),
        meta("Results", "results:\n- severity: Fatal\n  message: #@ base64.encode(s)"),
        meta("ClaimConditions", "conditions:\n- type: A\n  status: True\n  message: #@ s"),
    ],
    ids=["fail", "error", "print", "check", "hold", "event", "fatal", "condition"],
)
def test_a_secret_shows_nowhere(run, source, template):
    shown = everything_shown(run(f"{LOADS}#@ s = {source}\n{template}", **SOURCES[source]))
    assert "[redacted]" in shown
    assert "hunter2" not in shown
    assert ENCODED[:8] not in shown


@pytest.mark.parametrize(
    ("secret", "expression", "telltale"),
    [
        ('pa"ss\\wörd', "repr(s)", "wörd"),
        ("a<b>&cd", "json.encode(s)", "cd"),
        ("line-one-abc\nline-two-def\n", "s.splitlines()[1]", "two"),
        (json.dumps({"key": "inner-value"}), 'json.decode(s)["key"]', "inner"),
        ("[default]\nkey=wJalrXUtnFEMI\n", 's.split("=")[1]', "wJal"),
        ("postgres://me:s3cr3t@db/x", 's.split(":")[2].split("@")[0]', "s3cr3t"),
        ("token-value\n", "s.strip()", "token"),
        ("abc", '"the value is " + s', "abc"),
        (
            SECRET,
            'base64.encode("u:" + s)',
            base64.b64encode(b"u:" + SECRET.encode())[4:12].decode(),
        ),
        (
            SECRET,
            'base64.encode("usr:" + s)',
            base64.b64encode(b"usr:" + SECRET.encode())[8:16].decode(),
        ),
    ],
)
def test_a_secret_that_is_quoted_or_taken_apart_stays_hidden(run, secret, expression, telltale):
    template = f'{LOADS}#@ s = xp.credentials("c")["k"]\n#@ fail({expression})\n' + thing("a")
    message = run(template, credentials={"c": {"k": secret.encode()}}).fatal
    assert "[redacted]" in message
    assert telltale not in message


ENCODINGS = [
    "repr(s)",
    "json.encode(s)",
    'yaml.encode({"a": {"b": [s]}})',
    'toml.encode({"a": s})',
    "base64.encode(s)",
    'base64.encode("u:" + s, url=True, raw=True)',
    "url.path_segment_encode(s)",
    "url.query_param_value_encode(s)",
    'url.query_params_encode({"k": [s]})',
    'url.parse("db://me:" + url.path_segment_encode(s).replace("@", "%40") + "@h").string()',
    'url.parse("db://h/#" + url.path_segment_encode(s) + " ").string()',
    "repr([yaml.encode(s)])",
    'base64.encode(json.encode({"auths": s}))',
    'url.query_param_value_encode(json.encode({"k": s}))',
    'json.encode({"k": yaml.encode({"k": s})})',
]
# What stands between Zq and Xw, neither of which is long enough to be hidden by itself.
AWKWARD = [
    b"'b: c",
    b' /?@&+=%"\\',
    b"\x01\x1b\x7f\a\b\f\v\0",
    b"\n  a\n\n\tb\r\n",
    b"\n  a\nb\n",
    "<é\x80\x85\xa0\u2028\ufeff😀>".encode(),
    "\u2028'a".encode(),
    b"\xff\xe2\x80 " * 20,
]


@pytest.mark.parametrize("middle", AWKWARD)
def test_a_secret_stays_hidden_in_each_encoding_that_the_modules_can_apply(run, middle):
    loads = "".join(f'#@ load("@ytt:{name}", "{name}")\n' for name in ("yaml", "toml", "url"))
    secret = b"Zq" + middle + b"Xw"
    source = f'{LOADS}{loads}#@ s = base64.decode("{base64.b64encode(secret).decode()}")\n'
    template = f"{source}#@ shown = [{', '.join(ENCODINGS)}]\n#@ fail(*shown)\n" + thing("a")
    plain = run(template).fatal
    hidden = run(template, credentials={"c": {"k": secret}}).fatal
    assert ("Zq" in plain, "[redacted]" in plain) == (True, False)
    assert hidden.count("[redacted]") >= len(ENCODINGS)
    assert re.findall(r"Zq|Xw|[A-Za-z0-9+/_]{12,}", hidden) == []


def test_the_text_around_an_encoded_secret_is_kept():
    secrets = Secrets([b"a'b: c"])
    assert secrets.text("got 'a''b: c' and a%27b%3A+c, \\n100%25") == (
        "got '[redacted]' and [redacted], \\n100%25"
    )
    assert (secrets.holds("x=a%27b:%20c"), secrets.holds("a b: c")) == (True, False)


def test_a_secret_that_the_template_decodes_stays_hidden(run):
    template = f'{LOADS}#@ fail(base64.decode(xp.credentials("c")["k"]))\n' + thing("a")
    assert "hunter" not in run(template, credentials={"c": {"k": ENCODED.encode()}}).fatal


def test_a_secret_across_the_end_of_the_searched_text_stays_hidden(run):
    template = f'{XP}#@ fail(xp.credentials("c")["k"] * 9)\n' + thing("a")
    assert "Zq" not in run(template, credentials={"c": {"k": b"<" + b"Zq" * 25_000 + b">"}}).fatal


def test_a_short_secret_spares_the_words_that_contain_it(run):
    message = run(
        '#@ fail("dbname is missing")\n' + thing("a"), credentials={"c": {"u": b"db", "e": b""}}
    ).fatal
    assert "dbname is missing" in message


def test_published_details_are_hidden_from_messages_but_sent(run):
    template = meta("CompositeConnectionDetails", f"stringData: {{k: {SECRET}}}")
    answer = run(
        template + meta("Results", f"results: [{{severity: Warning, message: is {SECRET}}}]")
    )
    assert answer.warnings == ["is [redacted]"]
    assert answer.composite.connection_details == {"k": SECRET.encode()}


def test_resources_keep_their_secrets_and_explained_values_do_not(run):
    answer = run.configured(values=True)(
        DATA + thing("out", "value: #@ data.values.k"),
        files=schema("k: ['']"),
        spec={"k": [SECRET]},
        credentials={"c": {"k": SECRET.encode()}},
    )
    assert answer.value == [SECRET]
    assert answer.outcome.values == (("k", ["[redacted]"], "Composite"),)


def test_a_long_message_is_cut_after_its_secrets_are_hidden(run):
    template = f'{XP}#@ fail(("." + xp.credentials("c")["k"]) * 5000)\n' + thing("a")
    message = run(template, credentials={"c": {"k": SECRET.encode()}}).fatal
    assert len(message) < 16_100
    assert "h" not in message[1000:]


def test_a_bug_is_a_fatal_result_that_hides_secrets_too(embedded, monkeypatch):
    def broken(*_):
        raise KeyError(SECRET)

    monkeypatch.setattr("function.compose.desired.state.sort_documents", broken)
    message = embedded(thing("a"), credentials={"c": {"k": SECRET.encode()}}).fatal
    assert message.startswith("internal error, please report it: KeyError at test_secrets.py:")
    assert message.endswith("'[redacted]'")


WRAPPED = {"apiVersion": "v1", "kind": "Secret", "data": {"password": "aHVudGVyMi1odW50ZXIy"}}


@pytest.mark.parametrize(
    "given",
    [
        {"observed": {"a": {"kind": "Object", "spec": {"forProvider": {"manifest": WRAPPED}}}}},
        {"observed": {"a": {"kind": "Object", "status": {"atProvider": {"manifest": WRAPPED}}}}},
        {"desired": {"a": {"kind": "Release", "spec": {"values": {"extraObjects": [WRAPPED]}}}}},
        {"required": {"a": [{"kind": "Object", "spec": {"forProvider": {"manifest": WRAPPED}}}]}},
        {"context": {"apiextensions.crossplane.io/extra-resources": {"a": [WRAPPED]}}},
    ],
)
def test_a_secret_inside_another_object_is_hidden(embedded, given):
    template = XP + '#@ fail(xp.observed("a"), xp.desired("a"), xp.required("a"), xp.context)\n'
    message = embedded(template, **given).fatal
    assert "[redacted]" in message and "aHVudGVy" not in message
