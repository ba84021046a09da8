"""The server's life: start, serve, drain."""

from __future__ import annotations

import asyncio
import gc
import os
import signal

import grpc
import structlog
import uvloop
from crossplane.function import logging, runtime
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from function import __version__, compose
from function.server.listen import listen, serve_metrics
from function.server.malloc import tune_malloc
from function.server.metrics import Metrics
from function.server.pool import Pool
from function.server.service import Service
from function.server.settings import MIB, Settings, StartupError

FUNCTION_SERVICES = [name for name in runtime.SERVICE_NAMES if name != reflection.SERVICE_NAME]


def _config(settings: Settings) -> compose.Config:
    overrides: tuple[compose.Override, ...] = ()
    if settings.overrides:
        try:
            overrides = compose.load_overrides(str(settings.overrides), os.environ)
        except compose.ComposeError as error:
            raise StartupError(str(error)) from None
    return compose.Config(
        ttl=settings.ttl,
        mode=settings.mode,
        target_namespaces=settings.target_namespaces,
        template_roots=settings.template_root,
        secret_paths=(os.path.abspath(settings.tls_certs_dir),) if settings.tls_certs_dir else (),
        overrides=overrides,
        ytt_binary=settings.ytt_binary,
    )


def _configure_logging(debug: bool) -> None:
    """The SDK's formats, without the steps that search the stack for every line."""
    logging.configure(logging.Level.DEBUG if debug else logging.Level.INFO)
    costly = (structlog.processors.CallsiteParameterAdder, structlog.processors.ExceptionRenderer)
    structlog.configure(
        [step for step in structlog.get_config()["processors"] if not isinstance(step, costly)],
        logger_factory=structlog.WriteLoggerFactory(),
    )


def _grpc_server(settings: Settings, service: Service) -> grpc.aio.Server:
    send_size = settings.max_send_message_size or settings.max_recv_message_size
    server = grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", settings.max_recv_message_size * MIB),
            ("grpc.max_send_message_length", send_size * MIB),
            # Or a second server on a taken port would silently get half of the calls.
            ("grpc.so_reuseport", 0),
        ]
    )
    methods: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
        "RunFunction": grpc.unary_unary_rpc_method_handler(service.run_function)
    }
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(name, methods) for name in FUNCTION_SERVICES]
    )
    reflection.enable_server_reflection((*runtime.SERVICE_NAMES, health.SERVICE_NAME), server)
    return server


async def _serve(settings: Settings, config: compose.Config) -> None:
    log = logging.get_logger()
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    metrics = Metrics()
    pool = Pool(settings, config, metrics)
    server = _grpc_server(settings, Service(settings, pool, metrics))
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for name in FUNCTION_SERVICES:
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)

    address = listen(server, settings)
    metrics_address = serve_metrics(metrics.registry, settings)
    try:
        await pool.start()
        await server.start()
        gc.freeze()
        bound = {"address": address, "metrics_address": metrics_address}
        log.info("Serving", version=__version__, **settings.model_dump(mode="json") | bound)
        await stop.wait()
        log.info("Draining")
        await checks.enter_graceful_shutdown()
        await server.stop(settings.render_timeout + runtime.SHUTDOWN_GRACE_PERIOD_SECONDS)
    finally:
        pool.close()
    log.info("Stopped")


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT. Raises StartupError before the first call, or never."""
    tune_malloc()
    _configure_logging(settings.debug)
    uvloop.run(_serve(settings, _config(settings)))
