"""Puts the parts together, and runs them until a signal, or a fault that needs an operator."""

import asyncio
import dataclasses
import gc
import importlib
import logging
import os
import resource
import signal
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, NoReturn

from aiohttp import web

from kairos import __version__
from kairos.api import chronos
from kairos.api.access.authenticator import Authenticator
from kairos.api.access.directory import Directory
from kairos.api.http import metrics_routes
from kairos.api.http.app import make_app
from kairos.api.http.guards import Guard
from kairos.api.http.proxy import Proxy
from kairos.api.native import json_routes
from kairos.api.operations import Operations
from kairos.model.errors import Invalid
from kairos.report.destinations import NotifySettings
from kairos.report.disk import Disk
from kairos.report.metrics import Metrics
from kairos.report.notifier import Notifier
from kairos.runtime.runtime import Runtime
from kairos.ui import routes as ui

from . import addresses, configuration, stores
from .connections import serving
from .narration import Narrated, start_logging
from .reading import Flags
from .secret_keys import make_vault

log = logging.getLogger(__name__)

OPEN_FILES = 65_536  # Tasks inherit this, and some programs are slow with far more.
WATCH_SECONDS = 0.25
CLOSE_SECONDS = 2.0


async def serve(flags: Flags) -> None:
    """Raises `Invalid`, `Rejected`, `StoreError` or `StoreUnusable`."""
    start_logging(flags.log_level)
    _tune_process()
    stopping = _Stopping()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.on_signal, number)
    server = _Server(flags)
    for caution in configuration.cautions(flags):
        log.warning("%s", caution)
    await server.run(stopping)


class _Stopping(asyncio.Event):
    with_tasks = False

    def on_signal(self, number: int) -> None:
        # A container's processes all get SIGKILL when its first one exits, so we stop them first.
        self.with_tasks |= number == signal.SIGINT or os.getpid() == 1
        self.set()


def _tune_process() -> None:
    sys.setswitchinterval(0.0002)  # The store's thread gets its turn sooner.
    gc.set_threshold(20_000, 3, 500)  # Young collections stay short, and full ones rare.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class _Server:
    def __init__(self, flags: Flags) -> None:
        self._flags = flags
        self._listeners = addresses.open_listeners(flags)
        self._url = addresses.advertised_url(flags, self._listeners)
        self._elected = stores.uses_zookeeper(flags)
        self._trusted = [file for file in (flags.ssl_ca_file, flags.ssl_cert_file) if file]
        self._runtime = Runtime(
            configuration.make_policy(flags),
            configuration.make_defaults(flags),
            stores.make_store(flags, self._url),
            Narrated(configuration.make_driver(flags, self._url)),
            elected=self._elected,
            vault=make_vault(flags),
        )
        self._proxy = Proxy(self._trusted) if self._elected else None
        self._authenticator = Authenticator.for_server(
            flags.http_credentials or "",
            flags.allow_unauthenticated,
            [each.port for each in self._listeners],
            Directory(self._runtime, self._proxy.ask_for_user if self._proxy else None),
        )
        self._disk = Disk(None if self._elected else stores.state_dir(flags))
        self._operations = Operations(self._runtime, configuration.hostname(flags), self._disk)
        self._metrics = Metrics(self._runtime, self._disk)
        notify = {f.name: getattr(flags, f.name) for f in dataclasses.fields(NotifySettings)}
        self._notifier = Notifier(
            self._runtime, NotifySettings(**notify), flags.webui_url or self._url
        )
        self._grpc: Any = None
        self._grpc_port = 0
        try:
            self._grpc_port = addresses.grpc_port(flags, self._listeners[0])
        except Invalid as error:
            self._go_without_grpc(error)

    async def run(self, stopping: _Stopping) -> None:
        flags, runtime = self._flags, self._runtime
        await runtime.store.open()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._close_the_rest, stopping)
            await stack.enter_async_context(serving(self._app(), self._listeners))
            stack.push_async_callback(self._close_store)  # First, so that a standby can lead.
            log.info(
                "Kairos %s is at %s, with its state in %s",
                __version__,
                " and ".join(each.url(each.host) for each in self._listeners),
                stores.describe_store(flags),
            )
            work: list[Coroutine[Any, Any, object]] = [
                stopping.wait(),
                runtime.run(),
                self._notifier.run(),
                self._disk.watch(),
                self._serve_grpc(),
            ]
            if self._elected:
                work.append(self._narrate_elections())
            if flags.graphite_host_port:
                from kairos.report.graphite import report_forever

                work.append(
                    report_forever(
                        self._metrics,
                        flags.graphite_host_port,
                        flags.graphite_group_prefix,
                        flags.graphite_reporting_interval,
                    )
                )
            await _until_one_ends(work)
            log.info("Stopping")

    async def _close_store(self) -> None:
        closing = asyncio.create_task(self._runtime.store.close())
        if not (await asyncio.wait([closing], timeout=CLOSE_SECONDS))[0]:
            log.warning("The store does not answer. Everything acknowledged is stored")

    async def _close_the_rest(self, stopping: _Stopping) -> None:
        closing = [
            self._runtime.driver.close(stop_tasks=stopping.with_tasks),
            self._notifier.close(),
        ]
        await asyncio.gather(*closing, *([self._grpc.stop()] if self._grpc else []))

    def _app(self) -> web.Application:
        flags, runtime = self._flags, self._runtime
        guard = Guard(
            self._authenticator,
            flags.http_realm,
            own_names=[configuration.hostname(flags), *(each.host for each in self._listeners)],
            allowed_hosts=flags.allowed_hosts,
        )
        app = make_app(runtime, guard, proxy=self._proxy, compression=flags.http_compression)
        chronos.add_routes(
            app,
            runtime,
            self._metrics,
            leader=addresses.chronos_leader(flags, self._listeners),
            history_limit=flags.job_history_limit,
        )
        json_routes.add_routes(app, self._operations)
        metrics_routes.add_routes(app, self._metrics)
        ui.add_routes(app)
        return app

    async def _serve_grpc(self) -> None:
        """It is slow to import, so scheduling and HTTP get a head start."""
        if self._grpc_port:
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5 if self._elected else 5):
                    await self._runtime.loaded.wait()
            await asyncio.sleep(0.05)
            module = await asyncio.to_thread(
                importlib.import_module, "kairos.api.native.grpc_server"
            )
            address = str(self._listeners[0].ip)
            try:
                self._grpc = await module.start(
                    self._operations,
                    address=address,
                    port=self._grpc_port,
                    authenticator=self._authenticator,
                    tls=addresses.tls_files(self._flags),
                    trusted=self._trusted,
                )
                log.info("gRPC is at %s", addresses.host_port(address, self._grpc_port))
            except OSError as error:
                self._go_without_grpc(Invalid(str(error)))
        await asyncio.Event().wait()

    def _go_without_grpc(self, error: Invalid) -> None:
        if "grpc_port" in self._flags.given:
            raise error
        log.warning("Going on without gRPC. %s", error)

    async def _narrate_elections(self) -> NoReturn:
        if self._listeners[-1].ip.is_loopback:
            log.info("Only standbys on this machine can reach %s; see --http_address", self._url)
        said = None
        while True:
            leader = self._url if self._runtime.loaded.is_set() else self._runtime.store.leader()
            if leader and leader != said:
                if self._runtime.loaded.is_set():
                    log.info("This scheduler is the leader")
                else:
                    log.info("Standing by. The leader is at %s", leader)
            said = leader
            await asyncio.sleep(WATCH_SECONDS)


async def _until_one_ends(work: list[Coroutine[Any, Any, object]]) -> None:
    tasks = [asyncio.create_task(each) for each in work]
    ended, others = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
    for task in ended:
        task.result()
