"""Sends GET requests, and nothing else, to a Kubernetes API server."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2
from lightkube import ConfigError
from socksio import SOCKSError

from function.kube.objects import Object
from function.manifests.reader import field
from function.oci.retries import pause
from function.plan.errors import Forbidden, PlanError
from function.plan.sources.kubeconfig import connect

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
            raise PlanError(f"{failure}: {error}") from None
        except (httpx2.LocalProtocolError, UnicodeError):
            # Its own text quotes the header.
            raise PlanError(f"{failure}: the token or `as` is not one line of text") from None
        except (httpx2.HTTPError, SOCKSError, OSError) as error:
            raise PlanError(f"{failure}: no answer from {host}: {error}") from None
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
        raise PlanError(f"{failure}: {said}")

    def pages(self, path: str, doing: str) -> Iterator[list[Object]]:
        query: dict[str, Any] = {"limit": PAGE_SIZE}
        while True:
            page = self.read(path, doing, query)
            if page is None or "items" not in page:
                raise PlanError(f"cannot {doing} in {self.origin}: the server gave no list")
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
