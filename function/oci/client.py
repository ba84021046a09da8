"""Requests to one repository of a registry: its authentication, its redirects, and their bounds.

The first request is anonymous. A 401 says how to log in, and the request is then sent again:

    WWW-Authenticate: Basic                       send the login itself
    WWW-Authenticate: Bearer realm="https://..."  give the login to that service, and send its token

A token that expires brings another 401, and so another token. Only the registry's own origin gets
the Authorization header, and only a 401 from that origin is answered. A 429 or a 5xx is tried
again. No message quotes a header or a URL, since either can hold a credential, and of a body it
quotes only the registry's own error, less the credentials that we sent.
"""

from __future__ import annotations

import asyncio
import base64
import functools
import json
import os
import re
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager
from http import HTTPStatus
from time import monotonic
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, urlencode
from urllib.request import getproxies, proxy_bypass

import httpx2

from function import __version__
from function.oci import retries
from function.oci.artifact import RegistryError
from function.oci.credentials import Login
from function.oci.reference import DOCKER_HUB, Reference
from function.oci.registries import Registries, belongs_to, is_public

SILENT_SECONDS = 15
_MAX_REDIRECTS = 5
_MAX_LOGINS = 2
_RETRIES = 3
_PASSING = 408, 429, 500, 502, 503, 504
_SMALL_BODY = 256 * 1024
_HEADERS = {"User-Agent": f"function-ytt/{__version__}", "Accept-Encoding": "identity"}
_CHALLENGE_PART = re.compile(r'([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')


class Access(NamedTuple):
    """What one caller may reach, and as whom."""

    registries: Registries

    login: Callable[[], Login | None]
    """Called only if the registry asks, since it may run a credential helper."""

    advice: str
    """What to do when the registry refuses."""


class _Call(NamedTuple):
    """What stays the same when a request is redirected, or tried again."""

    method: str
    headers: Mapping[str, str]
    content: bytes | None = None
    limit: int = _SMALL_BODY


class Reply(NamedTuple):
    url: httpx2.URL
    status: int
    headers: httpx2.Headers
    content: bytes


class _SpeaksNoTls(RegistryError):
    pass


@functools.cache
def tls_context() -> ssl.SSLContext:
    """The system's certificate authorities, or those of SSL_CERT_FILE and SSL_CERT_DIR."""
    return ssl.create_default_context()


@asynccontextmanager
async def connect(
    reference: Reference, access: Access, seconds: float, actions: str = "pull"
) -> AsyncIterator[Repository]:
    """All that is done in the block must end within `seconds`."""
    schemes = access.registries.schemes(reference)
    direct = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
    try:
        http = httpx2.AsyncClient(verify=tls_context(), mounts=direct)
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise RegistryError("HTTPS_PROXY or a like variable names no HTTP proxy") from None
    try:
        async with http, asyncio.timeout(seconds):
            yield Repository(http, reference, access, schemes, actions, monotonic() + seconds)
    except TimeoutError:
        raise RegistryError(f"{reference.host} did not finish within {seconds:g}s") from None


class Repository:
    def __init__(
        self,
        http: httpx2.AsyncClient,
        reference: Reference,
        access: Access,
        schemes: list[str],
        actions: str,
        deadline: float,
    ) -> None:
        self.reference = reference
        self.used_login = False
        self._http = http
        self._access = access
        self._login = functools.cache(access.login)
        self._scope = f"repository:{reference.repository}:{actions}"
        self._deadline = deadline
        self._authorization = ""
        self._secrets: set[str] = set()
        self._token_service = ""
        self._logging_in = asyncio.Lock()
        host = "registry-1.docker.io" if reference.host == DOCKER_HUB else reference.host
        try:
            self._bases = [httpx2.URL(f"{s}://{host}/v2/{reference.repository}/") for s in schemes]
        except httpx2.InvalidURL:
            raise RegistryError(f"{host} is not a valid host") from None

    async def request(
        self,
        method: str,
        path: str | httpx2.URL,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        limit: int = _SMALL_BODY,
    ) -> Reply:
        """`path` is relative to the repository. The content is cut after `limit` + 1 bytes."""
        call = _Call(method, headers or {}, content, limit)
        logins = 0
        while True:
            used = self._authorization
            url = self._bases[0].join(path)
            authorization = {_origin(self._bases[0]): used}
            try:
                reply = await self._follow(call, url, authorization)
            except _SpeaksNoTls:
                if len(self._bases) == 1:
                    raise
                del self._bases[0]
                continue
            is_ours = _origin(reply.url) == _origin(self._bases[0])
            if reply.status != HTTPStatus.UNAUTHORIZED or not is_ours or logins == _MAX_LOGINS:
                return reply
            logins += 1
            async with self._logging_in:
                if self._authorization == used:
                    self._authorization = await self._answer(reply)
            if self._authorization == used:
                return reply

    async def location(self, reply: Reply) -> httpx2.URL:
        """Where a reply sends us, if we may go there."""
        return await self._permitted(reply.url, reply.headers.get("Location"), gets_login=False)

    def failure(self, reply: Reply, missing: str) -> RegistryError:
        """For a reply that is not the expected one. `missing` is what a 404 means."""
        phrase = httpx2.codes.get_reason_phrase(reply.status)
        text = f"{_host(reply.url)} answered {reply.status} {phrase}".rstrip()
        is_ours = _host(reply.url) in (_host(self._bases[0]), self._token_service)
        wait = retries.retry_after(reply.headers)
        advice = f"it asks for a pause of {wait:,.0f}s" if wait else ""
        if is_ours and reply.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            who = "the credentials" if self.used_login else "a request with no credentials"
            text, advice = f"{text} to {who}", self._access.advice
        if is_ours and (said := complaint(reply.content, self._secrets)):
            text += f" ({said})"
        if reply.status == HTTPStatus.NOT_FOUND:
            text += f": {missing}"
        error = RegistryError(f"{text}; {advice}" if advice else text)
        error.status, error.retry_after = reply.status if is_ours else 0, wait
        return error

    async def _answer(self, refusal: Reply) -> str:
        """The Authorization header that a 401 asks for, or an empty one."""
        challenges = _challenges(refusal.headers.get("WWW-Authenticate", ""))
        login = self._login()
        self.used_login = login is not None
        if login:
            self._secrets |= {login.password, login.identity_token, _basic(login).split()[1]}
        if "bearer" in challenges:
            token = login and login.registry_token
            token = token or await self._token(refusal.url, challenges["bearer"], login)
            self._secrets.add(token)
            if not re.fullmatch("[!-~]+", token):
                raise RegistryError(f"the token for {self.reference.host} is empty or not valid")
            return f"Bearer {token}"
        return _basic(login) if login and "basic" in challenges else ""

    async def _token(self, registry: httpx2.URL, asked: dict[str, str], login: Login | None) -> str:
        url = await self._permitted(registry, asked.get("realm"), gets_login=True)
        self._token_service = _host(url)
        fields = {"service": asked["service"]} if "service" in asked else {}
        # A push starts with requests that need less than it will, and some registries have scopes
        # of their own.
        theirs = [s for s in asked.get("scope", "").split() if not self._scope.startswith(s)]
        scopes = [*theirs, self._scope]
        if login and login.identity_token:
            fields |= {"grant_type": "refresh_token", "client_id": "function-ytt"}
            fields["scope"] = " ".join(scopes)
            form = urlencode(fields | {"refresh_token": login.identity_token}).encode()
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            # Not followed: a redirect would carry the form, and so the login, elsewhere.
            reply = await self._send(_Call("POST", headers, form), url)
        else:
            authorization = {_origin(url): _basic(login) if login else ""}
            url = url.copy_merge_params({**fields, "scope": scopes})
            reply = await self._follow(_Call("GET", {}), url, authorization)
        if reply.status != HTTPStatus.OK:
            raise self.failure(reply, "there is no token service where the registry says")
        try:
            granted = json.loads(reply.content)
            return str(granted.get("token") or granted.get("access_token") or "")
        except (ValueError, AttributeError, RecursionError):
            raise RegistryError(f"the token service at {_host(url)} gave no token") from None

    async def _permitted(
        self, base: httpx2.URL, target: str | None, gets_login: bool
    ) -> httpx2.URL:
        verb = "has its token service at" if gets_login else "sends us on to"
        try:
            url = base.join(target or "")
        except (httpx2.InvalidURL, ValueError):
            target = None
        if not target or url.scheme not in ("http", "https") or not url.host:
            raise RegistryError(f"{_host(base)} {verb} an address that is missing or not valid")
        if base.scheme == "https" and url.scheme == "http":
            raise RegistryError(f"{_host(base)} {verb} {_host(url)} over plain HTTP")
        if self._access.registries.reaches(url.scheme, _host(url)):
            return url
        problem = "is not among --registries"
        if url.scheme == "https" and belongs_to(self.reference.host, _host(url), gets_login):
            if await _is_outside(url.host):
                return url
            problem = f"has a private address and {problem}"
        entry = _host(url) if url.scheme == "https" else f"http://{_host(url)}"
        raise RegistryError(f"{_host(base)} {verb} {entry}, which {problem}; add it there")

    async def _follow(
        self, call: _Call, url: httpx2.URL, authorization: Mapping[tuple[str, str], str]
    ) -> Reply:
        for _ in range(_MAX_REDIRECTS + 1):
            own = authorization.get(_origin(url))
            sent = {**call.headers, **({"Authorization": own} if own else {})}
            reply = await self._send(call._replace(headers=sent), url)
            if reply.status not in (301, 302, 303, 307, 308):
                return reply
            url = await self.location(reply)
        raise RegistryError(f"{_host(url)} redirects more than {_MAX_REDIRECTS} times")

    async def _send(self, call: _Call, url: httpx2.URL) -> Reply:
        """A pause that would outlast our time is not begun, so the registry's reason is shown."""
        for attempt in range(_RETRIES):
            reply = await self._send_once(call, url)
            pause = retries.pause(reply.headers, attempt)
            if reply.status not in _PASSING or monotonic() + pause >= self._deadline:
                return reply
            await asyncio.sleep(pause)
        return await self._send_once(call, url)

    async def _send_once(self, call: _Call, url: httpx2.URL) -> Reply:
        method, headers, content, limit = call
        # A request that the client did not build gets none of its cookies.
        request = httpx2.Request(method, url, headers={**_HEADERS, **headers}, content=content)
        request.extensions["timeout"] = httpx2.Timeout(SILENT_SECONDS).as_dict()
        body = bytearray()
        try:
            async with aclosing(await self._http.send(request, stream=True)) as response:
                limit = limit if response.is_success else _SMALL_BODY
                async for chunk in response.aiter_raw():
                    body += chunk[: limit + 1 - len(body)]
                    if len(body) > limit:
                        break
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError, OverflowError) as error:
            raise _unreachable(error, _host(url)) from None
        return Reply(url, response.status_code, response.headers, bytes(body))


async def _is_outside(name: str) -> bool:
    """Whether all of a host's addresses are public.

    Only names in a cloud's or a CDN's own zone get here, so a registry cannot change the answer
    before we connect. A name that we cannot resolve is for the proxy to reach, if there is one.
    """
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, 443, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        if not getproxies().keys() & {"https", "all"} or proxy_bypass(name):
            raise RegistryError(f"the name of {name} cannot be resolved") from None
        return True
    return all(is_public(str(each[4][0])) for each in found)


def _unreachable(error: Exception, host: str) -> RegistryError:
    if isinstance(error, httpx2.TimeoutException):
        return RegistryError(f"{host} did not answer for {SILENT_SECONDS}s")
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return RegistryError(
                f"the certificate of {host} is not trusted ({cause.verify_message}); "
                "SSL_CERT_FILE can name a file that holds its authority's"
            )
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx2.ConnectError):
            return _SpeaksNoTls(
                f"{host} does not speak TLS; --registries http://{host} allows plain HTTP"
            )
        if isinstance(cause, socket.gaierror):
            return RegistryError(f"the name of {host} cannot be resolved")
        if isinstance(cause, OSError) and cause.errno and not isinstance(cause, ssl.SSLError):
            return RegistryError(f"cannot reach {host}: {os.strerror(cause.errno).lower()}")
    return RegistryError(f"the connection to {host} failed ({type(error).__name__})")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__


def _challenges(header: str) -> dict[str, dict[str, str]]:
    """The parameters of each scheme in a WWW-Authenticate header."""
    challenges: dict[str, dict[str, str]] = {}
    parameters: dict[str, str] = {}
    for part in _CHALLENGE_PART.finditer(header):
        name, quoted, bare = part.groups()
        if quoted is None and bare is None:
            parameters = challenges.setdefault(name.lower(), {})
        else:
            parameters[name.lower()] = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    return challenges


def _basic(login: Login) -> str:
    return "Basic " + base64.b64encode(f"{login.username}:{login.password}".encode()).decode()


def _host(url: httpx2.URL) -> str:
    return url.netloc.decode()


def _origin(url: httpx2.URL) -> tuple[str, str]:
    return url.scheme, _host(url)


_FIELDS = "code", "message", "detail", "details", "error", "error_description"
"""The first three are the specification's. Token services use the others."""

_LONGEST = 400
_PIECE = 12
_HIDDEN = "[redacted]"


def complaint(body: bytes, secrets: Collection[str]) -> str:
    """One line. It is empty unless the body is JSON, since a proxy's page may echo the request."""
    try:
        answer = json.loads(body)
        text = "; ".join(filter(None, map(_sentence, (answer.get("errors") or [answer])[:3])))
    except (ValueError, AttributeError, LookupError, TypeError, RecursionError):
        return ""
    forms = {
        form
        for secret in filter(None, secrets)
        for form in (secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1])
    }
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, _HIDDEN)
    # A registry may quote the start of a token, or a URL whose query is a signature.
    known = "\n".join(forms)
    words = [
        _HIDDEN if _has_piece(word, known) else re.sub(r"\?.+", "", word)
        for word in text[: 2 * _LONGEST].split()
    ]
    text = "".join(filter(str.isprintable, " ".join(words)))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def _sentence(error: dict[str, Any]) -> str:
    parts = (error.get(key) for key in _FIELDS)
    return ": ".join(dict.fromkeys(part for part in parts if part and isinstance(part, str)))


def _has_piece(word: str, known: str) -> bool:
    return any(word[at : at + _PIECE] in known for at in range(len(word) - _PIECE + 1))
