"""The server's life: open the ports, serve, drain."""

from __future__ import annotations

import asyncio
import errno
import gc
import os
import signal
import socket
import ssl
from contextlib import closing
from dataclasses import asdict

import grpc
import prometheus_client
import uvloop
from crossplane.function import logging, runtime
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from function import __version__, compose
from function.compose.caching import cache_bytes
from function.compose.limits import MIB
from function.errors import UserError
from function.server import intake
from function.server.log import open_log
from function.server.malloc import tune_malloc
from function.server.metrics import Metrics
from function.server.pool import Pool
from function.server.process import Nursery
from function.server.service import Service
from function.server.settings import DEFAULT_METRICS_PORT, Settings, split_address

FUNCTION_SERVICES = [name for name in runtime.SERVICE_NAMES if name != reflection.SERVICE_NAME]


def _config(settings: Settings) -> compose.Config:
    overrides = compose.load_overrides(settings.overrides, os.environ) if settings.overrides else ()
    return compose.Config(
        ttl=settings.ttl,
        mode=settings.mode,
        target_namespaces=settings.target_namespaces,
        template_roots=settings.template_root,
        secret_paths=(os.path.abspath(settings.tls_certs_dir),) if settings.tls_certs_dir else (),
        overrides=overrides,
        folder_rest=5,
        cache_bytes=cache_bytes(settings.render_memory),
        ytt_binary=settings.ytt_binary,
    )


def _connection_age(seconds: float | None) -> list[tuple[str, int]]:
    """Crossplane looks for new replicas only when a connection ends.

    gRPC's grace is left unlimited, so an old connection lasts until its last call is answered.
    """
    return [] if seconds is None else [("grpc.max_connection_age_ms", round(seconds * 1000))]


def _grpc_server(settings: Settings, service: Service) -> grpc.aio.Server:
    send_size = settings.max_send_message_size or settings.max_recv_message_size
    server = grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", settings.max_recv_message_size * MIB),
            ("grpc.max_send_message_length", send_size * MIB),
            # Or a second server on a taken port would silently get half of the calls.
            ("grpc.so_reuseport", 0),
            *intake.GRPC_OPTIONS,
            *_connection_age(settings.max_connection_age),
        ]
    )
    methods: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
        # On the wire this is a unary call, but the handler decides when to read the request.
        "RunFunction": grpc.stream_unary_rpc_method_handler(service.run_function)
    }
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(name, methods) for name in FUNCTION_SERVICES]
    )
    reflection.enable_server_reflection((*runtime.SERVICE_NAMES, health.SERVICE_NAME), server)
    return server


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
        raise UserError(problem) from None
    except OSError as error:
        raise UserError(
            f"cannot read {error.filename}: {error.strerror}; "
            "--tls-server-certs-dir must hold tls.crt, tls.key and ca.crt"
        ) from None
    return credentials


def _listen(server: grpc.aio.Server, settings: Settings) -> str:
    """Gives the address. A failure is one line, where gRPC would log several and name no cause."""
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
        raise UserError(f"cannot listen on {address} (--address): {reason}") from None


def _serve_metrics(registry: prometheus_client.CollectorRegistry, settings: Settings) -> str:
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
        raise UserError(
            f"cannot listen on {address} (--metrics-address): {error.strerror}"
        ) from None
    return f"{host}:{server.server_port}"


async def _serve(
    settings: Settings, config: compose.Config, metrics: Metrics, nursery: Nursery
) -> None:
    log = logging.get_logger()
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    pool = Pool(settings, config, metrics, nursery)
    server = _grpc_server(settings, Service(settings, pool, metrics))
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for name in FUNCTION_SERVICES:
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)

    address = _listen(server, settings)
    metrics_address = _serve_metrics(metrics.registry, settings)
    try:
        await pool.start()
        await server.start()
        gc.freeze()
        bound = {"address": address, "metrics_address": metrics_address}
        log.info("Serving", version=__version__, **asdict(settings) | bound)
        await stop.wait()
        log.info("Draining")
        await checks.enter_graceful_shutdown()
        await server.stop(settings.render_timeout + runtime.SHUTDOWN_GRACE_PERIOD_SECONDS)
    finally:
        pool.close()
    log.info("Stopped")


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT. Raises UserError before the first call, or never."""
    tune_malloc()
    metrics = Metrics()
    with open_log(settings.debug, metrics.dropped_lines.inc), closing(Nursery()) as nursery:
        uvloop.run(_serve(settings, _config(settings), metrics, nursery))
