"""A live cluster, which gets GET requests and nothing else. Each kind is listed once."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
from lightkube import ConfigError
from socksio import SOCKSError

from function.errors import UserError
from function.kube.objects import Object, field
from function.oci.retries import pause
from function.plan.sources.base import Address, Archive, Forbidden, Source
from function.plan.sources.kubeconfig import connect
from function.schemas import from_openapi

PAGE_SIZE = 500
TIMEOUT = httpx2.Timeout(90, connect=15)
"""The API server itself gives up on a list after 60 seconds."""

_RETRIES = 8
_LONGEST_PAUSE = 15


class Client:
    def __init__(self, context: str | None) -> None:
        self._context = context
        self._connection = connect(context)
        self._was_accepted = False
        self.origin = self._connection.origin

    def read(self, path: str, doing: str, query: Mapping[str, Any] | None = None) -> Object | None:
        """The answer, or None for a 404. `doing` completes "cannot ..." in an error."""
        failure = f"cannot {doing} in {self.origin}"
        host = str(self._connection.http.base_url.copy_with(userinfo=b"")).rstrip("/")
        try:
            response = self._get(path, query)
        except ConfigError as error:
            raise UserError(f"{failure}: {error}") from None
        except (httpx2.LocalProtocolError, UnicodeError):
            # Its own text quotes the header.
            raise UserError(f"{failure}: the token or `as` is not one line of text") from None
        except (httpx2.HTTPError, SOCKSError, OSError) as error:
            raise UserError(f"{failure}: no answer from {host}: {error}") from None
        try:
            answer = response.json()
        except ValueError:
            answer = None
        status = response.status_code
        if status == 200 and isinstance(answer, dict):
            return answer
        if status == 404:
            return None
        said = field(answer, "message") or f"{status} {response.reason_phrase}"
        if status in (401, 403) and host.startswith("http://"):
            said += "; like kubectl, plan sends credentials only to an https:// server"
        elif status == 401:
            said += "; the cluster did not accept your credentials, so log in again"
        elif status == 200:
            said = f"{host} did not answer as an API server does"
        if status == 403:
            raise Forbidden(f"{failure}: {said}\nhint: plan needs the verbs get and list on it")
        raise UserError(f"{failure}: {said}")

    def pages(self, path: str, doing: str) -> Iterator[list[Object]]:
        query: dict[str, Any] = {"limit": PAGE_SIZE}
        while True:
            page = self.read(path, doing, query)
            if page is None or "items" not in page:
                raise UserError(f"cannot {doing} in {self.origin}: the server gave no list")
            yield page["items"] or []
            if not (token := field(page, "metadata", "continue")):
                return
            query["continue"] = token

    def _get(self, path: str, query: Mapping[str, Any] | None) -> httpx2.Response:
        """A server that is overloaded answers 429, and says when to come back."""
        for attempt in range(_RETRIES):
            response = self._send(path, query)
            if response.status_code == 401 and self._was_accepted and self._connection.has_plugin:
                # What the plugin gave has expired while we were reading.
                self._connection, self._was_accepted = connect(self._context), False
            elif response.status_code == 429 or "Retry-After" in response.headers:
                time.sleep(min(pause(response.headers, attempt), _LONGEST_PAUSE))
            else:
                self._was_accepted = True
                break
        return response

    def _send(self, path: str, query: Mapping[str, Any] | None) -> httpx2.Response:
        http, name = self._connection.http, self._connection.server_name
        request = http.build_request(
            "GET",
            path,
            params=query,
            headers={"Accept": "application/json"},
            timeout=TIMEOUT,
            extensions={"sni_hostname": name},
        )
        try:
            return http.send(request)
        except (httpx2.NetworkError, httpx2.RemoteProtocolError):
            return http.send(request)  # A balancer may have dropped an idle connection.


class _Resource(NamedTuple):
    plural: str
    is_namespaced: bool


class Cluster(Source):
    is_partial = False

    def __init__(self, client: Client, narrow: bool, progress: Callable[[str], None]) -> None:
        """With `narrow`, a kind is listed only in the namespaces that are asked for."""
        self.origin = client.origin
        self._client = client
        self._narrow = narrow
        self._progress = progress
        self._archive = Archive()
        self._groups: dict[str, dict[str, _Resource]] = {}
        self._lists: dict[tuple[str, str, str], Forbidden | None] = {}
        self._singles: dict[Address, Object | None] = {}
        self._documents: dict[str, Object | None] = {}

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        resource = self._resource(api_version, kind)
        if resource is None or (resource.is_namespaced and not namespace):
            return None
        self._load(api_version, kind, namespace)
        return self._archive.get(api_version, kind, namespace, name)

    def single(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        address = Address(api_version, kind, namespace, name)
        if address not in self._singles and self.serves(api_version, kind):
            path = f"{self._path(api_version, kind, namespace)}/{quote(name, safe='')}"
            self._singles[address] = self._client.read(path, f"get the {address}")
        return self._singles.get(address)

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        if not self.serves(api_version, kind):
            return []
        self._load(api_version, kind, namespace)
        return self._archive.of_kind(api_version, kind, namespace)

    def serves(self, api_version: str, kind: str) -> bool:
        return self._resource(api_version, kind) is not None

    def schema(self, api_version: str, kind: str) -> Object | None:
        if not self.serves(api_version, kind):
            return None
        if api_version not in self._documents:
            self._progress(f"Reading the schemas of {api_version}")
            self._documents[api_version] = self._client.read(
                f"/openapi/v3{_root(api_version)}", f"read the schemas of {api_version}"
            )
        document = self._documents[api_version]
        return from_openapi(document, api_version, kind) if document else None

    def _resource(self, api_version: str, kind: str) -> _Resource | None:
        if api_version not in self._groups:
            listed = self._client.read(_root(api_version), f"discover the kinds of {api_version}")
            self._groups[api_version] = {
                each["kind"]: _Resource(each["name"], each["namespaced"])
                for each in (listed or {}).get("resources") or ()
                if "/" not in each["name"]
            }
        return self._groups[api_version].get(kind)

    def _path(self, api_version: str, kind: str, namespace: str) -> str:
        resource = self._groups[api_version][kind]
        is_within = namespace and resource.is_namespaced
        within = f"/namespaces/{quote(namespace, safe='')}" if is_within else ""
        return f"{_root(api_version)}{within}/{resource.plural}"

    def _load(self, api_version: str, kind: str, namespace: str) -> None:
        """One list serves every namespace. Whoever may not have it gets one for each."""
        scopes = [""]
        if namespace and self._groups[api_version][kind].is_namespaced:
            is_listed = self._lists.get((api_version, kind, ""), "untried") is None
            scopes = [namespace] if self._narrow and not is_listed else ["", namespace]
        for scope in scopes:
            if (key := (api_version, kind, scope)) not in self._lists:
                self._lists[key] = self._list(*key)
            if (refusal := self._lists[key]) is None:
                return
        assert refusal
        raise refusal.with_traceback(None)

    def _list(self, api_version: str, kind: str, namespace: str) -> Forbidden | None:
        path, count = self._path(api_version, kind, namespace), 0
        try:
            for page in self._client.pages(path, f"list {kind} ({api_version})"):
                for item in page:
                    # The items of a built-in kind's list come without these.
                    self._archive.add({"apiVersion": api_version, "kind": kind} | item)
                count += len(page)
                self._progress(f"Reading {kind}: {count:,}")
        except Forbidden as refusal:
            return refusal
        return None


def _root(api_version: str) -> str:
    group, _, version = (quote(part, safe="") for part in api_version.rpartition("/"))
    return f"/apis/{group}/{version}" if group else f"/api/{version}"
