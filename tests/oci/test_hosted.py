"""What hosted registries do, played on loopback. No real name is resolved or reached."""

import asyncio
import json
import socket
from email.utils import formatdate
from urllib.parse import parse_qsl, quote, urlsplit

import httpx2
import pytest

from function.local.artifacts import visit
from function.oci import client, credentials, pull, push, retries
from function.oci.artifact import EMPTY, Layer, RegistryError
from function.oci.reference import parse_reference
from function.oci.registries import Registries
from function.server import artifacts
from tests.oci.pod import ARTIFACT, CONTENT, LOGIN, Pod, on
from tests.oci.registry import LAYER, Registry, digest

PUBLIC = "1.2.3.4"
SIGNED = "X-Amz-Credential=a%2Fb&Signature=c~d%2B%3D_&se=1%3A2&empty"
ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"


def errors(code, message, detail=None):
    return json.dumps({"errors": [{"code": code, "message": message, "detail": detail}]}).encode()


def first(count, part, *answer):
    answers = iter([answer] * count)
    return lambda seen: part in seen.path and next(answers, None)


class Internet(httpx2.AsyncHTTPTransport):
    """Takes every request to the server on loopback that plays its host."""

    def __init__(self):
        super().__init__()
        self.servers, self.addresses = {}, {}

    async def handle_async_request(self, request):
        server = httpx2.URL(self.servers[request.url.netloc.decode()].url)
        request.url = request.url.copy_with(scheme="http", host=server.host, port=server.port)
        return await super().handle_async_request(request)

    def resolve(self, name, port, *_):
        name = name if isinstance(name, str) else name.decode()
        if not (found := [name] if name == "127.0.0.1" else self.addresses.get(name, [PUBLIC])):
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, port)) for each in found]


@pytest.fixture
def internet(monkeypatch):
    played, real = Internet(), httpx2.AsyncClient
    monkeypatch.setattr(httpx2, "AsyncClient", lambda **_: real(transport=played, trust_env=False))
    monkeypatch.setattr(socket, "getaddrinfo", played.resolve)
    monkeypatch.setattr(client, "getproxies", dict)
    return played


@pytest.fixture
def hosted(internet, runner, registry, other):
    """Fetches from a registry that has its tokens and its downloads at these hosts."""

    def fetch(name, tokens, downloads, also=()):
        api = "registry-1.docker.io" if name == "docker.io" else name
        with Registry("bearer") as service:
            internet.servers = {downloads: other, tokens: service, api: registry}
            registry.auth = "basic" if tokens is None else "bearer"
            registry.realm, registry.tokens = f"https://{tokens or api}/token", service.tokens
            where = {"Location": f"https://{downloads}/{digest(CONTENT)}?{SIGNED}"}
            registry.intercept, other.content = on("/blobs/", 307, where, b""), registry.content
            ref = registry.ref.replace(registry.host, name)
            return Pod(runner, f"{name}/team", *also)(ref, LOGIN), service.seen

    return fetch


@pytest.mark.parametrize(
    ("name", "tokens", "downloads"),
    [
        ("ghcr.io", "", "pkg-containers.githubusercontent.com"),
        ("docker.io", "auth.docker.io", "production.cloudflare.docker.com"),
        ("docker.io", "auth.docker.io", "production.cloudfront.docker.com"),
        ("docker.io", "auth.docker.io", "docker-images-prod.6aa30f.r2.cloudflarestorage.com"),
        (ECR, None, "prod-eu-west-1-starport-layer-bucket.s3.eu-west-1.amazonaws.com"),
        ("public.ecr.aws", "", "d5l0dvt14r5h8.cloudfront.net"),
        ("ecr-public.aws.com", "", "d5l0dvt14r5h8.cloudfront.net"),
        ("europe-west1-docker.pkg.dev", "", "storage.googleapis.com"),
        ("team.azurecr.io", "", "weumanaged1.blob.core.windows.net"),
        ("team.azurecr.io", "", "team.westeurope.data.azurecr.io"),
        ("team.eastus.geo.azurecr.io", "", "eusmanaged1.blob.core.windows.net"),
        ("team.eastus.geo.azurecr.io", "", "team.eastus.data.azurecr.io"),
        ("registry.gitlab.com", "gitlab.com", "cdn.registry.gitlab-static.net"),
        ("quay.io", "", "cdn01.quay.io"),
        ("quay.io", "", "s3.us-east-1.amazonaws.com"),
        ("quay.io", "", "quayio-production-s3.s3.amazonaws.com"),
    ],
)
def test_allowing_a_hosted_registry_is_enough(hosted, other, name, tokens, downloads):
    assert hosted(name, tokens, downloads)[0] == ARTIFACT
    [download] = other.seen
    assert download.path.endswith(f"?{SIGNED}") and "authorization" not in download.headers


def test_a_download_may_lie_elsewhere_on_the_registrys_own_host(fetch, registry):
    """As in Artifact Registry."""
    where = {"Location": f"/artifacts-downloads/{digest(CONTENT)}"}
    registry.auth, registry.intercept = "bearer", on("/blobs/", 302, where, b"")
    assert fetch(registry.ref, LOGIN) == ARTIFACT


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("ghcr.io", "pkg-containers.githubusercontent.com"),
        ("ghcr.io", "auth.docker.io"),
        ("team.azurecr.io", "anyones.blob.core.windows.net"),
        ("docker.io", "auth.docker.io:8443"),
    ],
)
def test_the_login_goes_to_no_download_host_nor_another_registrys_service(hosted, name, tokens):
    found, asked = hosted(name, tokens, "unused.test", also=["docker.io"])
    assert f"token service at {tokens}, which is not among --registries" in found and asked == []


@pytest.mark.parametrize(
    "downloads",
    [
        "kubernetes.default.svc",
        "127.0.0.1",
        "cdn01.quay.io",
        "pkg-containers.githubusercontent.com:8443",
        "pkg-containers.githubusercontent.com.example.net",
        "pkg-containers.a.githubusercontent.com",
    ],
)
def test_a_hosted_registry_sends_us_only_to_its_own_hosts(hosted, other, downloads):
    assert f"{downloads}, which is not among --registries" in hosted("ghcr.io", "", downloads)[0]
    assert other.seen == []


@pytest.mark.parametrize(
    "address",
    [
        *("10.96.0.1", "100.64.0.1", "169.254.0.9", "127.0.0.1", "0.0.0.0"),
        *("fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"),
    ],
)
def test_a_known_host_with_a_private_address_must_be_listed(hosted, internet, other, address):
    host = "ours.blob.core.windows.net"
    internet.addresses[host] = [PUBLIC, address]
    assert "has a private address" in hosted("team.azurecr.io", "", host)[0]
    assert other.seen == []
    assert hosted("team.azurecr.io", "", host, also=[host])[0] == ARTIFACT


def test_a_known_host_that_we_cannot_resolve_is_left_to_a_proxy(hosted, internet, monkeypatch):
    internet.addresses["cdn.quay.io"] = []
    assert "cdn.quay.io cannot be resolved" in hosted("quay.io", "", "cdn.quay.io")[0]
    monkeypatch.setattr(client, "getproxies", lambda: {"https": "set"})
    monkeypatch.setattr(client, "proxy_bypass", lambda _: False)
    assert hosted("quay.io", "", "cdn.quay.io")[0] == ARTIFACT


@pytest.mark.parametrize("part", ["/token", "/manifests/", "/blobs/"])
@pytest.mark.parametrize("status", [429, 500, 502, 503, 504])
def test_a_busy_registry_is_asked_again(fetch, registry, part, status):
    registry.auth, registry.intercept = "public", first(3, part, status, {}, b"")
    assert fetch(registry.ref) == ARTIFACT


@pytest.mark.parametrize(("status", "tries"), [(503, 4), (400, 1), (404, 1), (501, 1)])
def test_asking_again_has_an_end(fetch, registry, status, tries):
    registry.intercept = on("/", status, {}, b"")
    assert f"answered {status}" in fetch(registry.ref) and len(registry.seen) == tries


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), (formatdate(1020, usegmt=True), 20), ("soon", 0.001), ("-1", 0.001)],
)
def test_retry_after_is_waited_for(fetch, registry, monkeypatch, header, seconds):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(retries.time, "time", lambda: 1000)
    monkeypatch.setattr(client.asyncio, "sleep", lambda wait: waits.append(wait) or sleep(0))
    registry.intercept = first(1, "/", 429, {"Retry-After": header}, b"")
    assert fetch(registry.ref) == ARTIFACT and waits == [seconds]


def test_a_long_pause_is_reported_at_once_and_kept_but_not_by_new_credentials(
    fetch, registry, monkeypatch
):
    body = errors("TOOMANYREQUESTS", "You have reached your pull rate limit.")
    registry.intercept = first(2, "/", 429, {"Retry-After": "300"}, body)
    for second, asked in (0, 1), (299, 1), (301, 2):
        monkeypatch.setattr(artifacts, "monotonic", lambda now=second: now)
        assert fetch(registry.ref) == (
            f"{registry.host} answered 429 Too Many Requests (TOOMANYREQUESTS: You have reached "
            "your pull rate limit.); it asks for a pause of 300s"
        )
        assert len(registry.seen) == asked
    assert fetch(registry.ref, LOGIN) == ARTIFACT


@pytest.mark.parametrize(
    ("status", "body", "shown"),
    [
        (404, errors("NAME_UNKNOWN", "no such name", {"name": "a"}), "NAME_UNKNOWN: no such name"),
        (403, errors("DENIED", "Your token has expired."), "DENIED: Your token has expired."),
        (412, errors("PROJECTPOLICYVIOLATION", "a\n::b\x1b"), "PROJECTPOLICYVIOLATION: a ::b"),
        (401, b'{"details": "incorrect password"}', "incorrect password"),
        (400, b'{"error": "invalid_grant", "error_description": "old"}', "invalid_grant: old"),
        (400, errors("X", "see https://a.test/b?signature=c now"), "X: see https://a.test/b now"),
        (400, errors("X", "y" * 9999), f"X: {'y' * 397}..."),
    ],
)
def test_the_registrys_own_error_is_shown(fetch, registry, status, body, shown):
    registry.intercept = on("/", status, {}, body)
    assert f" ({shown})" in fetch(registry.ref)


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"errors": 5}', b'{"errors": [1]}', b"\xff"])
def test_any_other_body_is_not_shown(fetch, registry, body):
    registry.intercept = on("/", 400, {}, body)
    assert fetch(registry.ref) == f"{registry.host} answered 400 Bad Request"


def test_nor_is_that_of_another_host(fetch, registry, other):
    registry.intercept = on("/blobs/", 307, {"Location": other.url}, b"")
    other.intercept = on("/", 403, {}, errors("INTERNAL", "not for a registry to learn"))
    assert fetch(registry.ref) == f"{other.host} answered 403 Forbidden"


@pytest.mark.parametrize("where", ["/token", "/manifests/"])
def test_credentials_that_an_error_quotes_are_hidden(fetch, registry, where):
    password, token = "p@ss word/of-some-length", "eyJhbGciOiJSUzI1NiJ9.claims.signature"
    registry.auth = "bearer"

    def echo(seen):
        if where in seen.path and (sent := seen.headers.get("authorization")):
            quoted = [sent, sent[:-4], password, quote(password, safe="")]
            return 403, {}, errors("DENIED", " or ".join(quoted))
        return "/token" in seen.path and (200, {}, json.dumps({"access_token": token}).encode())

    registry.intercept = echo
    hidden = f"{'Basic' if where == '/token' else 'Bearer'} [redacted]"
    found = fetch(registry.ref, LOGIN | {"password": password.encode()})
    assert f"(DENIED: {hidden} or {hidden} or [redacted] or [redacted])" in found


@pytest.mark.parametrize(
    ("keys", "host", "chosen"),
    [
        (["*.example.org"], "r.example.org", 0),
        (["https://*.dkr.ecr.*.amazonaws.com"], ECR, 0),
        (["eu-*.example.org:5000/team"], "eu-1.example.org:5000", 0),
        (["*.example.org/team", "r.example.org", "*.*.org"], "r.example.org", 1),
        (["*.example.org", "*.example.org/team"], "r.example.org", 1),
        (["*.example.org", "*"], "example.org", None),
        (["*.example.org"], "a.r.example.org", None),
        (["*.example.org"], "r.example.org.example.net", None),
        (["*.example.org", "*.example.*"], "r.example.org:5000", None),
        (["*.example.org/other"], "r.example.org", None),
    ],
)
def test_a_key_with_wildcards_fits_as_for_the_kubelet(keys, host, chosen):
    auths = {key: {"username": key, "password": "x"} for key in keys}
    secret = {".dockerconfigjson": json.dumps({"auths": auths}).encode()}
    login = credentials.from_secret(secret, parse_reference(f"{host}/team/app"), "pull")
    assert (login and keys.index(login.username)) == chosen


@pytest.mark.parametrize("secret", [LOGIN, None])
@pytest.mark.parametrize(("status", "is_kept"), [(401, False), (403, False), (503, True)])
def test_a_cached_artifact_ends_with_the_right_to_read_it_but_outlives_an_outage(
    fetch, registry, monkeypatch, secret, status, is_kept
):
    registry.auth = secret and "basic"
    found = []
    for second in 0, 599, 601, 602:
        monkeypatch.setattr(artifacts, "monotonic", lambda now=second: now)
        found.append(fetch(registry.ref, secret) == ARTIFACT)
        fetch.finish()
        assert bool(registry.count("/", "HEAD")) == (second > 600)
        registry.intercept = on("/", status, {}, b"")
    assert found == [True, True, True, is_kept]


def test_a_login_that_is_still_good_is_checked_with_no_pull(fetch, registry, monkeypatch):
    registry.auth = "bearer"
    for second in 0, 601, 602:
        monkeypatch.setattr(artifacts, "monotonic", lambda now=second: now)
        assert fetch(registry.ref, LOGIN) == ARTIFACT
        fetch.finish()
    assert (registry.count("/manifests/"), registry.count("/manifests/", "HEAD")) == (2, 2)


@pytest.mark.parametrize("count", [0, 999, 1000, 2001])
@pytest.mark.parametrize(
    ("most", "link"),
    [
        pytest.param(9999, "", id="no link, as the specification allows"),
        pytest.param(1000, "https://{host}/v2/team/app/tags/list?last={at}", id="ECR"),
        pytest.param(100, "/v2/team/app/tags/list?last={at}&n=100&orderby=", id="ACR"),
    ],
)
def test_every_tag_is_listed(registry, count, most, link):
    """A cursor is the registry's own: ECR refuses a tag in its place."""
    tags = [f"v{number:04}" for number in range(count)]

    def page(seen):
        query = dict(parse_qsl(urlsplit(seen.path).query))
        start = int(query.get("last", 0))
        end = start + min(int(query.get("n", most)), most)
        more = {"Link": f'<{link.format(host=registry.host, at=end)}>; rel="next"'}
        body = json.dumps({"tags": tags[start:end] or None}).encode()
        return 200, more if link and end < count else {}, body

    registry.intercept = page
    assert visit(parse_reference(f"{registry.host}/team/app"), Registries(), pull.tags) == tags


def pushed(registry, files, tag="v1"):
    built = push.build(files)
    reference = parse_reference(f"{registry.host}/team/app")
    visit(reference, Registries(), lambda to: push.push(to, built, tag), actions="pull,push")
    return built


def test_a_registry_that_knows_only_images_takes_a_push(fetch, registry):
    """GitLab has a list of media types, and Quay reads an image's configuration."""

    def strict(seen):
        if seen.method == "PUT" and "/manifests/" in seen.path:
            manifest = json.loads(seen.body)
            parts = manifest["config"], *manifest["layers"]
            types = {manifest.get("artifactType", LAYER), *(each["mediaType"] for each in parts)}
            config = json.loads(registry.content[manifest["config"]["digest"]])
            if types - {LAYER, "application/vnd.oci.image.config.v1+json"} or not (
                config.keys() >= {"architecture", "os", "rootfs"}
            ):
                return 400, {}, errors("MANIFEST_INVALID", "manifest invalid", "unknown media type")
        return None

    registry.intercept = strict
    built = pushed(registry, {"a.yml": b"a: 1\n"})
    assert fetch(f"{registry.host}/team/app@{built.digest}")[0].content == built.blobs[1]


def test_an_artifact_keeps_a_tag_when_its_release_tag_moves_on(registry):
    old, new = (pushed(registry, {"a.yml": text}) for text in (b"a: 1\n", b"a: 2\n"))
    assert registry.content["v1"] == new.manifest
    assert registry.content[f"ytt-{old.digest[7:19]}"] == old.manifest


def test_an_upload_that_the_registry_lost_is_begun_again(runner, registry):
    answers = iter([(502, {}, b""), (404, {}, errors("BLOB_UPLOAD_UNKNOWN", "unknown"))])
    registry.intercept = lambda seen: seen.method == "PUT" and next(answers, None)
    assert pushed(registry, {"a.yml": b"a: 1\n"}).manifest == registry.content["v1"]


def test_an_upload_may_go_to_another_host_which_gets_no_login(registry, other):
    where = {"Location": f"{other.url}/blobs/uploads/1?state=a%3D%3D"}
    registry.auth, registry.intercept = "public", on("/uploads/", 202, where, b"")
    assert list(pushed(registry, {"a.yml": b"a: 1\n"}).blobs) == [seen.body for seen in other.seen]
    assert not any("authorization" in seen.headers for seen in other.seen)


def test_immutable_tags_take_the_same_push_again_and_say_why_not_another(registry):
    """As in Harbor and ECR."""
    refusal = 412, {}, errors("PRECONDITION", "the tag is immutable")
    registry.intercept = lambda seen: (
        seen.method == "PUT" and seen.path.rpartition("/")[2] in registry.content and refusal
    )
    for _ in range(2):
        assert pushed(registry, {"a.yml": b"a: 1\n"}).manifest == registry.content["v1"]
    with pytest.raises(RegistryError, match="PRECONDITION: the tag is immutable"):
        pushed(registry, {"a.yml": b"a: 2\n"})


def test_a_push_over_the_quota_says_so(registry):
    body = errors("DENIED", "adding 2 KiB will exceed the configured upper limit")
    registry.intercept = lambda seen: seen.method == "PUT" and (403, {}, body)
    with pytest.raises(RegistryError, match="DENIED: adding 2 KiB will exceed"):
        pushed(registry, {"a.yml": b"a: 1\n"})


def test_an_artifact_with_a_type_of_its_own_is_pulled(fetch, registry):
    """Byte for byte what the released `pack --push` sends for these files."""
    files = {"b/é.yml": b"b: 1\n", "a.txt": bytes(range(256)) * 600, "long/" * 30 + "c": b""}
    layer = push.build(files).blobs[1]
    annotations = {"org.opencontainers.image.title": ".", "io.deis.oras.content.unpack": "true"}
    fields = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "artifactType": "application/vnd.crossplane.function-ytt.templates.v1",
        "config": {"mediaType": EMPTY, "digest": digest(b"{}"), "size": 2},
        "layers": [
            {"mediaType": LAYER, "digest": digest(layer), "size": len(layer)}
            | {"annotations": annotations}
        ],
    }
    manifest = json.dumps(fields, separators=(",", ":")).encode()
    released = "sha256:ae2d28f1c773314bb1783aadd92148f5e52e1368b54fcfdca4bd31ce262b6765"
    registry.content |= {released: manifest, digest(layer): layer}
    assert fetch(f"{registry.host}/team/app@{released}") == (Layer(layer),)
