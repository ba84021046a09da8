"""As much of an API server as a plan reads, on loopback."""

import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import yaml

TOKEN = "let-me-read"


class Api:
    def __init__(self, objects):
        self.objects = list(objects)
        self.kinds = {
            (found["apiVersion"], found["kind"]): "namespace" in found["metadata"]
            for found in self.objects
        }
        """Whether each is namespaced."""

        self.documents = {}
        """Answers by path."""

        self.token = TOKEN
        """Over plain HTTP none is needed, as with `kubectl proxy`."""

        self.requests = []
        self.headers = []
        self.interfere = lambda path, query: None
        """May give a status and a message to answer with."""

    def answer(self, path, query):
        if path in self.documents:
            return self.documents[path]
        parts = path.strip("/").split("/")
        depth = 2 if parts[0] == "api" else 3
        api_version, rest = "/".join(parts[1:depth]), parts[depth:]
        kinds = {f"{kind.lower()}s": kind for group, kind in self.kinds if group == api_version}
        if not kinds:
            return None
        if not rest:
            return {
                "resources": [
                    {"name": name, "kind": kind, "namespaced": self.kinds[api_version, kind]}
                    for name, kind in kinds.items()
                ]
            }
        namespace, rest = (rest[1], rest[2:]) if rest[0] == "namespaces" else (None, rest)
        items = [
            found
            for found in self.objects
            if (found["apiVersion"], found["kind"]) == (api_version, kinds[rest[0]])
            and namespace in (None, found["metadata"].get("namespace"))
        ]
        if rest[1:]:
            return next((found for found in items if found["metadata"]["name"] == rest[1]), None)
        start = int(query.get("continue", 0))
        end = start + int(query["limit"])
        if api_version == "v1":
            items = [{k: it[k] for k in it if k not in ("apiVersion", "kind")} for it in items]
        return {"items": items[start:end], "metadata": {"continue": str(end) * (end < len(items))}}


class _Handler(BaseHTTPRequestHandler):
    """It has no other method than GET, so any other is refused."""

    def do_GET(self):
        api, url = self.server.api, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        api.requests.append(url.path)
        api.headers.append(self.headers)
        refusal = api.interfere(url.path, query)
        needs_token = hasattr(self.connection, "getpeercert") and not self.connection.getpeercert()
        if needs_token and self.headers.get("Authorization") != f"Bearer {api.token}":
            refusal = 401, "Unauthorized"
        answer = None if refusal else api.answer(url.path, query)
        status, message = refusal or ((404, "not found") if answer is None else (200, ""))
        body = json.dumps(answer or {"kind": "Status", "message": message}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body) + (message == "cut short")))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(objects, key_pair=None):
    """An `Api` with its `url` and `port`. `key_pair` is a file with a key and its certificate."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if key_pair:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(key_pair)
            context.load_verify_locations(key_pair)
            context.verify_mode = ssl.CERT_OPTIONAL
            server.socket = context.wrap_socket(server.socket, server_side=True)
        api = server.api = Api(objects)
        api.port = server.server_port
        api.url = f"http{'s' * bool(key_pair)}://127.0.0.1:{api.port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield api
        finally:
            server.shutdown()
            thread.join()


def kubeconfig(url, user=None, name="test"):
    """An https server's certificate is in the file `pair.pem` beside it."""
    authority = {"certificate-authority": "pair.pem"} if url.startswith("https:") else {}
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {"server": url} | authority}],
            "users": [{"name": name, "user": user or {"token": TOKEN}}],
        }
    )
