"""Finds a cluster, and whom to read it as, in the way that kubectl does.

lightkube turns one cluster and one user into TLS settings and a login. It reads only one file,
drops `as` and `proxy-url`, and hides a plugin's prompt, so those parts are here. kr8s would spare
only `proxy-url`, for four times the megabytes and a second HTTP library.
"""

from __future__ import annotations

import base64
import json
import os
import ssl
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
from lightkube import ConfigError, KubeConfig
from lightkube.config.client_adapter import user_auth, verify_cluster
from lightkube.config.kubeconfig import SERVICE_ACCOUNT
from lightkube.config.models import User

from function.errors import UserError
from function.kube.objects import field
from function.manifests.reader import parse, read_bytes

_Entry = dict[str, Any]

_SECTIONS = "cluster", "context", "user"
_PATHS = "certificate-authority", "client-certificate", "client-key", "tokenFile"
_EXEC_VERSIONS = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"
_SHOWN_TO_PLUGINS = (
    *("server", "tls-server-name", "insecure-skip-tls-verify"),
    *("certificate-authority-data", "proxy-url"),
)
_PROXY_SCHEMES = "http", "https", "socks5"
_MALFORMED = ValueError, TypeError, AttributeError, LookupError


class Connection(NamedTuple):
    http: httpx2.Client
    origin: str

    server_name: str | None = None
    """The name that the server's certificate must have, if it is not that of its host."""

    has_plugin: bool = False


def connect(context: str | None) -> Connection:
    """By a kubeconfig, or else from inside a pod. Each call runs the user's plugin anew."""
    files = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [Path(file).expanduser() for file in files.split(os.pathsep) if file]
    try:
        if paths := [path for path in paths if path.exists()]:
            return _from_files(paths, files, context)
        if not context and os.environ.get("KUBERNETES_SERVICE_HOST"):
            config = KubeConfig.from_service_account(SERVICE_ACCOUNT)
            return Connection(_client(config, None, None), "this pod's cluster")
    except (ConfigError, OSError) as error:
        raise UserError(f"cannot load the cluster's credentials: {error}") from None
    except (*_MALFORMED, httpx2.InvalidURL):
        raise _invalid(files) from None
    raise UserError(f"there is no kubeconfig at {files}; set KUBECONFIG, or give files with --from")


def _invalid(file: str | Path) -> UserError:
    """It gives no cause, whose text can quote a line with a token in it."""
    return UserError(f"{file} is not a valid kubeconfig; `kubectl config view` says why")


def _from_files(paths: list[Path], files: str, name: str | None) -> Connection:
    current, entries = _merge(paths)
    name = name or current
    if name not in entries["context"]:
        problem = f'no context named "{name}"' if name else "no current context"
        names = ", ".join(entries["context"])
        raise UserError(f"{files} has {problem}" + (names and f"; give --context one of: {names}"))
    context, origin = entries["context"][name], f"context {name}"
    cluster = entries["cluster"].get(context.get("cluster"), {})
    if "server" not in cluster:
        raise UserError(f"{files} gives no server for the {origin}")
    if "user" in context and context["user"] not in entries["user"]:
        raise UserError(f'{files} has no user named "{context["user"]}", for the {origin}')
    user = entries["user"].get(context.get("user"), {})
    if (proxy := cluster.get("proxy-url")) and proxy.partition(":")[0] not in _PROXY_SCHEMES:
        raise UserError(f"the proxy-url of the {origin} must be an http, https or socks5 URL")
    headers = _impersonation(user, origin)
    if cluster["server"].lower().startswith("http://"):
        user = {}  # Anyone on the way could read a login, and `kubectl proxy` needs none.
    for key in _PATHS:
        if (file := (cluster | user).get(key)) and not Path(file).exists():
            raise UserError(f"the {key} of the {origin} is {file}, which does not exist")
    config = KubeConfig.from_dict(
        {
            "current-context": "one",
            "contexts": [{"name": "one", "context": {"cluster": "one", "user": "one"}}],
            "clusters": [{"name": "one", "cluster": cluster}],
            "users": [{"name": "one", "user": _logged_in(user, cluster, origin)}],
        }
    )
    http = _client(config, headers, proxy)
    return Connection(http, origin, cluster.get("tls-server-name"), "exec" in user)


def _merge(paths: list[Path]) -> tuple[str, dict[str, dict[Any, _Entry]]]:
    """The current context, and each section's entries. The first file to give one wins."""
    current = ""
    entries: dict[str, dict[Any, _Entry]] = {section: {} for section in _SECTIONS}
    for path in paths:
        content = read_bytes(path)
        try:
            [config, *_] = parse(content, str(path)) or [{}]
            current = current or config.get("current-context") or ""
            for section, named in entries.items():
                for each in config.get(f"{section}s") or ():
                    named.setdefault(each["name"], _entry(each.get(section) or {}, path))
        except (UserError, *_MALFORMED):
            raise _invalid(path) from None
    return current, entries


def _entry(written: _Entry, file: Path) -> _Entry:
    """An empty field is an unset one, and a path is relative to the file that has it."""
    folder = file.absolute().parent
    entry = {key: value for key, value in written.items() if value}
    entry |= {key: str(folder / entry[key]) for key in _PATHS if key in entry}
    if os.sep in (command := field(entry, "exec", "command") or ""):
        entry["exec"] = entry["exec"] | {"command": str(folder / command)}
    return entry


def _impersonation(user: _Entry, origin: str) -> httpx2.Headers:
    headers = [("Impersonate-Group", group) for group in user.get("as-groups", ())]
    headers += [("Impersonate-Uid", user["as-uid"])] if "as-uid" in user else []
    for key, values in user.get("as-user-extra", {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if "as" in user:
        headers.append(("Impersonate-User", user["as"]))
    elif headers:
        raise UserError(f"the user of the {origin} has as-groups or the like, and so needs `as`")
    return httpx2.Headers(headers, "utf-8")


def _logged_in(user: _Entry, cluster: _Entry, origin: str) -> _Entry:
    """The user, with what a plugin or a provider gives in the place of that."""
    plain = {key: value for key, value in user.items() if key not in ("exec", "auth-provider")}
    if user.keys() & {"token", "tokenFile"}:
        return plain
    if "exec" in user:
        has_certificate = user.keys() & {"client-certificate", "client-certificate-data"}
        return plain if has_certificate else plain | _run_plugin(user["exec"], cluster)
    if provider := user.get("auth-provider"):
        if provider["name"] != "oidc" or not (token := field(provider, "config", "id-token")):
            raise UserError(
                f"plan cannot log in with the auth-provider {provider['name']} of the {origin}; "
                "use an exec plugin"
            )
        return plain | {"token": token}
    return plain


def _run_plugin(plugin: _Entry, cluster: _Entry) -> _Entry:
    """The plugin has our standard error, so its prompt or its complaint reaches the user."""
    command, version = plugin["command"], plugin.get("apiVersion")
    who = f"the kubeconfig's plugin {command}"
    if version not in _EXEC_VERSIONS:
        raise UserError(f"{who} must have the apiVersion {' or '.join(_EXEC_VERSIONS)}")
    mode = plugin.get("interactiveMode")
    spec: _Entry = {"interactive": mode != "Never" and bool(sys.stdin) and sys.stdin.isatty()}
    if mode == "Always" and not spec["interactive"]:
        raise UserError(f"{who} needs a terminal, and standard input is not one")
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _described(cluster)
    asked = {"apiVersion": version, "kind": "ExecCredential", "spec": spec}
    variables = {each["name"]: each["value"] for each in plugin.get("env") or ()}
    try:
        done = subprocess.run(
            [command, *(plugin.get("args") or ())],
            stdin=None if spec["interactive"] else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": json.dumps(asked)},
        )
    except OSError as error:
        hint = plugin.get("installHint") or ""
        raise UserError(f"cannot run {who}: {error.strerror}\n{hint}".strip()) from None
    if done.returncode:
        raise UserError(f"{who} failed with exit status {done.returncode}")
    try:
        [answer] = parse(done.stdout, command)
        status = answer["status"]
        login = {"token": status["token"]} if status.get("token") else {}
        if not login or status.get("clientKeyData"):
            login["client-key-data"] = _base64(status["clientKeyData"].encode())
            login["client-certificate-data"] = _base64(status["clientCertificateData"].encode())
    except (UserError, *_MALFORMED):
        raise UserError(f"{who} printed no ExecCredential with a token or a certificate") from None
    return login


def _described(cluster: _Entry) -> _Entry:
    shown = {key: cluster[key] for key in _SHOWN_TO_PLUGINS if key in cluster}
    if file := cluster.get("certificate-authority"):
        shown["certificate-authority-data"] = _base64(Path(file).read_bytes())
    extensions = {each["name"]: each["extension"] for each in cluster.get("extensions", ())}
    return shown | {"config": extensions.get(_EXEC_EXTENSION)}


def _client(config: KubeConfig, headers: httpx2.Headers | None, proxy: str | None) -> httpx2.Client:
    chosen = config.get()
    assert chosen
    tls = verify_cluster(chosen.cluster, chosen.user or User(), chosen.abs_file)
    # Python 3.13 would refuse the authorities of older clusters, which kubectl takes.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    server = chosen.cluster.server
    return httpx2.Client(
        base_url=server if "://" in server else f"https://{server}",
        verify=tls,
        auth=user_auth(chosen.user),
        headers=headers,
        proxy=proxy,
        # HTTPS_PROXY is not for this machine.
        mounts=None
        if proxy
        else dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
