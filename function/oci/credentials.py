"""Finds the login for one registry, in a Kubernetes Secret or in the user's Docker settings."""

from __future__ import annotations

import base64
import json
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from function.oci.artifact import RegistryError
from function.oci.reference import DOCKER_HUB, Reference, canonical_host, matches

DOCKER_CONFIG_KEY = ".dockerconfigjson"
_DOCKER_HUB_LOGIN = "https://index.docker.io/v1/"
_HELPER_SECONDS = 60


@dataclass(frozen=True, repr=False)
class Login:
    username: str = ""
    password: str = ""

    identity_token: str = ""
    """An OAuth2 refresh token, which the token service takes in place of a password."""

    registry_token: str = ""
    """A bearer token, which the registry itself takes."""


class _Auth(BaseModel, defer_build=True):
    auth: str | None = None
    username: str | None = None
    password: str | None = None
    identitytoken: str | None = None
    registrytoken: str | None = None


class _DockerConfig(BaseModel, defer_build=True):
    auths: dict[str, _Auth] | None = None
    credHelpers: dict[str, str] | None = None
    credsStore: str | None = None


def from_secret(data: Mapping[str, bytes], reference: Reference, name: str) -> Login | None:
    """None if the Secret is a Docker configuration with nothing for this registry."""
    if DOCKER_CONFIG_KEY in data:
        where = f'the {DOCKER_CONFIG_KEY} of the credentials "{name}"'
        return _stored(_parse(data[DOCKER_CONFIG_KEY], where), reference, where)
    if "username" in data and "password" in data:
        # `kubectl create secret --from-file` keeps the line end of the file.
        username, password = (_text(data[key]).rstrip("\r\n") for key in ("username", "password"))
        return Login(username, password)
    raise RegistryError(
        f'the credentials "{name}" need the key {DOCKER_CONFIG_KEY}, or the keys username and '
        "password; make the Secret with kubectl create secret docker-registry"
    )


def from_docker(reference: Reference) -> Login | None:
    """What `docker login` stored, in its file or with a credential helper."""
    path = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"), "config.json")
    try:
        config = _parse(path.read_bytes().strip() or b"{}", str(path))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RegistryError(f"cannot read {path}: {error.strerror}") from None
    helpers = {_location(key): helper for key, helper in (config.credHelpers or {}).items()}
    helper = helpers.get(reference.host, config.credsStore)
    login = _ask_helper(helper, reference.host, path) if helper else None
    return login or _stored(config, reference, str(path))


def _parse(content: bytes, where: str) -> _DockerConfig:
    try:
        return _DockerConfig.model_validate_json(content.decode("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        raise RegistryError(f'{where} is not JSON of the form {{"auths": {{HOST: ...}}}}') from None


def _stored(config: _DockerConfig, reference: Reference, where: str) -> Login | None:
    """As for the kubelet, a key may have a path and wildcards. The closest that fits wins."""
    auths = {_location(key): auth for key, auth in (config.auths or {}).items()}
    keys = [key for key in auths if _fits(key, reference)]
    if not keys:
        return None
    entry = auths[key := max(keys, key=lambda key: ("*" not in key, len(key), key))]
    username, password = entry.username or "", entry.password or ""
    if entry.auth:
        try:
            username, password = _text(base64.b64decode(entry.auth + "==")).split(":", 1)
        except ValueError:
            raise RegistryError(
                f"in {where}, the auth of {key} is not USERNAME:PASSWORD in base64"
            ) from None
    login = Login(
        username, password.rstrip("\r\n"), entry.identitytoken or "", entry.registrytoken or ""
    )
    return None if login == Login() else login


def _fits(key: str, reference: Reference) -> bool:
    host, _, path = f"{key}/".partition("/")
    return matches(host, reference.host) and f"{reference.repository}/".startswith(path)


def _location(key: str) -> str:
    """Docker has written a key as a host, as a URL, and as a URL with the API's version."""
    host, slash, path = re.sub(r"^https?://|(/v[12])?/?$", "", key).partition("/")
    return canonical_host(host) + slash + path


def _ask_helper(helper: str, host: str, config: Path) -> Login | None:
    program = f"docker-credential-{helper}"
    server = _DOCKER_HUB_LOGIN if host == DOCKER_HUB else host
    try:
        done = subprocess.run(
            [program, "get"], input=server.encode(), capture_output=True, timeout=_HELPER_SECONDS
        )
        if done.returncode and b"credentials not found" in done.stdout + done.stderr:
            return None
        done.check_returncode()
        found = json.loads(done.stdout)
        username, secret = str(found["Username"]), str(found["Secret"])
    except FileNotFoundError:
        raise RegistryError(f"{config} names {program}, which is not on the PATH") from None
    except (OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError):
        raise RegistryError(f"{program} gave no login for {host}; run docker login") from None
    if not secret:
        return None
    return Login(identity_token=secret) if username == "<token>" else Login(username, secret)


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")
