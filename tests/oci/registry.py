"""A registry on loopback that can ask for a login, redirect, stall and lie, and what it holds."""

import base64
import gzip
import hashlib
import io
import json
import re
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

USER, PASSWORD = "robot", "s3cret-pa55word"
BASIC = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def entry(name, kind, target=""):
    """A member of an archive that is no regular file."""
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member


def tar(files, *others):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as writer:
        for name, text in files.items():
            content = text.encode() if isinstance(text, str) else text
            member = tarfile.TarInfo(name)
            member.size = len(content)
            writer.addfile(member, io.BytesIO(content))
        for member in others:
            writer.addfile(member)
    return archive.getvalue()


def tgz(files, *others):
    return gzip.compress(tar(files, *others), compresslevel=1, mtime=0)


def docker_config(*hosts, **auth):
    auth = auth or {"auth": BASIC.split()[1]}
    return json.dumps({"auths": dict.fromkeys(hosts, auth)}).encode()


class Registry:
    """`auth` is None, "basic", "bearer", or "public" for a token that anyone gets.

    `intercept` sees each request first, and may answer it with a status, headers and a body.
    """

    def __init__(self, auth=None, tls=None):
        self.auth = auth
        self.intercept = lambda seen: None
        self.seen = []
        self.content = {}
        self.tokens = []
        """Those that the registry takes. Clear the list to let them expire."""
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        self._server.handle_error = lambda *_: None  # Clients hang up in several tests.
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.realm = f"{self.url}/token"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def put(self, *layers, repository="team/app", tag=None):
        """A layer is its bytes, or those and fields of its descriptor. Gives the reference."""
        described = []
        for content, fields in (each if type(each) is tuple else (each, {}) for each in layers):
            self.content[digest(content)] = content
            described.append(
                {"mediaType": LAYER, "digest": digest(content), "size": len(content)} | fields
            )
        return self.put_manifest({"schemaVersion": 2, "layers": described}, repository, tag)

    def put_manifest(self, manifest, repository="team/app", tag=None):
        content = json.dumps(manifest).encode()
        self.content[digest(content)] = content
        if tag:
            self.content[tag] = content
        return f"{self.host}/{repository}@{digest(content)}"

    def count(self, part, method="GET"):
        return sum(seen.method == method and part in seen.path for seen in self.seen)

    def answer(self, seen):
        self.seen.append(seen)
        if answer := self.intercept(seen):
            return answer
        url, given = urlsplit(seen.path), seen.headers.get("authorization", "")
        if url.path == "/token":
            if self.auth != "public" and given != BASIC and PASSWORD.encode() not in seen.body:
                return 401, {}, f"you sent {given}".encode()
            self.tokens.append(f"token-{len(self.seen)}")
            return 200, {}, json.dumps({"token": self.tokens[-1]}).encode()
        if self.auth == "basic" and given != BASIC:
            return 401, {"WWW-Authenticate": 'Basic realm="here"'}, f"you sent {given}".encode()
        if self.auth in ("bearer", "public") and given.removeprefix("Bearer ") not in self.tokens:
            return 401, {"WWW-Authenticate": f'Bearer realm="{self.realm}",service="a, b"'}, b""
        name = url.path.rpartition("/")[2]
        if seen.method == "POST":
            return 202, {"Location": f"{url.path}1?state=a%3D%3D"}, b""
        if seen.method == "PUT":
            if "/blobs/" in url.path:
                if not re.match("state=a%3D%3D&", url.query):
                    return 400, {}, b""
                [name] = parse_qs(url.query)["digest"]
            self.content[name] = self.content[digest(seen.body)] = seen.body
            return 201, {}, b""
        return (200, {}, self.content[name]) if name in self.content else (404, {}, b"")


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, self.path, headers, body)
        status, headers, content = self.server.registry.answer(seen)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        if isinstance(content, bytes):
            self.send_header("Content-Length", str(len(content)))
            content = [content]
        self.end_headers()
        for chunk in content if self.command != "HEAD" else ():
            self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass
