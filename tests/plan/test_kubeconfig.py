"""How a plan finds its cluster and logs in."""

import sys

import pytest

from function.errors import UserError
from function.plan.sources.cluster import Client
from tests.cli.authoring import ROOT, write
from tests.plan.api_server import TOKEN, kubeconfig
from tests.plan.kubeconfigs import CASES, check, plugin, run

READ = f"""\
import sys
sys.path.insert(0, {str(ROOT)!r})
from function.plan.sources.cluster import Client
Client(None).read("/version", "read")
"""


def read():
    return Client(None).read("/version", "read")


@pytest.fixture
def api(serve):
    api = serve([], tls=True)
    api.documents["/version"] = {"major": "1"}
    return api


@pytest.mark.parametrize("name", CASES)
def test_a_kubeconfig_is_read_as_kubectl_reads_it(name, tmp_path, monkeypatch, capfd):
    def ours(files, typed):
        if typed:
            return run([sys.executable, "-c", READ], files, typed)
        monkeypatch.setenv("KUBECONFIG", files)
        try:
            assert read() == {"major": "1"}
        except UserError as error:
            return 1, capfd.readouterr().err + error.message
        return 0, capfd.readouterr().err

    check(CASES[name], tmp_path, ours)


def test_a_plugin_runs_again_only_when_its_token_has_expired(api):
    script = "open('runs', 'a').write('x'); give(token=open('runs').read())"
    write("kubeconfig", kubeconfig(api.url, plugin(script)))
    client = Client(None)
    for api.token in "x", "x", "xx", "xx":
        assert client.read("/version", "read")
    api.token = "another"
    with pytest.raises(UserError, match="log in again"):
        client.read("/version", "read")
    assert api.headers[-1]["Authorization"] == "Bearer xxx"


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_over_plain_http_says_that_no_credentials_were_sent(serve, status):
    serve([]).interfere = lambda path, query: (status, "no")
    with pytest.raises(UserError, match="sends credentials only to an https:// server"):
        read()


def test_the_stored_token_of_oidc_is_used(api):
    provider = {"name": "oidc", "config": {"id-token": TOKEN}}
    write("kubeconfig", kubeconfig(api.url, {"auth-provider": provider}))
    assert read()


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ({"auth-provider": {"name": "gcp"}}, "auth-provider gcp of the context test; use an exec"),
        (plugin("", apiVersion="v0"), "must have the apiVersion"),
        (plugin(f"print({TOKEN!r})"), "printed no ExecCredential"),
        ({"token": f"{TOKEN}\nmore"}, "is not one line of text"),
        ({"token": [TOKEN]}, "is not a valid kubeconfig"),
        ({"token": TOKEN, "as": 5}, "is not a valid kubeconfig"),
        ({"tokenFile": "gone"}, "tokenFile of the context test is .*gone, which does not exist"),
        ({"client-certificate": "gone", "client-key": "gone"}, "gone"),
    ],
)
def test_a_login_that_cannot_be_used_is_refused_and_not_shown(api, user, message):
    write("kubeconfig", kubeconfig(api.url, user))
    with pytest.raises(UserError, match=message) as refusal:
        read()
    assert TOKEN not in refusal.value.message and api.requests == []


def test_a_context_whose_user_is_missing_does_not_read_as_nobody(api):
    write("kubeconfig", kubeconfig(api.url).replace("user: test", "user: tset"))
    with pytest.raises(UserError, match='no user named "tset"'):
        read()
