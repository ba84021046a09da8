"""Opens the ports. Each failure is one line, where gRPC would log several and name no cause."""

from __future__ import annotations

import errno
import os
import socket
import ssl

import grpc
import prometheus_client
from crossplane.function import logging, runtime

from function.server.settings import DEFAULT_METRICS_PORT, Settings, StartupError, split_address


def _credentials(folder: str) -> grpc.ServerCredentials:
    crt, key, ca = (os.path.join(folder, name) for name in ("tls.crt", "tls.key", "ca.crt"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    problem = f"{crt} and {key} are not a PEM certificate and its unencrypted key"
    try:
        credentials: grpc.ServerCredentials = runtime.load_credentials(folder)
        context.load_cert_chain(crt, key, password="")
        problem = f"{ca} holds no PEM certificate"
        context.load_verify_locations(ca)
    except ssl.SSLError:
        raise StartupError(problem) from None
    except OSError as error:
        raise StartupError(
            f"cannot read {error.filename}: {error.strerror}; "
            "--tls-server-certs-dir must hold tls.crt, tls.key and ca.crt"
        ) from None
    return credentials


def listen(server: grpc.aio.Server, settings: Settings) -> str:
    """Bind the gRPC port, and give its address."""
    address = settings.address
    host, port = split_address(address)
    credentials = None if settings.insecure else _credentials(settings.tls_certs_dir or "")
    try:
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        socket.create_server((host.strip("[]"), port), family=family).close()
        if credentials:
            return f"{host}:{server.add_secure_port(address, credentials)}"
        return f"{host}:{server.add_insecure_port(address)}"
    except (OSError, RuntimeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise StartupError(f"cannot listen on {address} (--address): {reason}") from None


def serve_metrics(registry: prometheus_client.CollectorRegistry, settings: Settings) -> str:
    """Start the metrics server, and give its address, which is empty if there is none."""
    address = settings.metrics_address
    if address is None:
        address = f"{split_address(settings.address)[0]}:{DEFAULT_METRICS_PORT}"
    if not address:
        return ""
    host, port = split_address(address)
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        server, _ = prometheus_client.start_http_server(port, host.strip("[]"), registry)
    except OSError as error:
        if settings.metrics_address is None and error.errno == errno.EADDRINUSE:
            logging.get_logger().warning("The metrics port is taken; no metrics", address=address)
            return ""
        raise StartupError(
            f"cannot listen on {address} (--metrics-address): {error.strerror}"
        ) from None
    return f"{host}:{server.server_port}"
