"""One HTTP exchange with an OpenAI-compatible endpoint, under a deadline."""

import asyncio
import os
import sys
import time
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self
from urllib.parse import urlsplit

import certifi
import httpx
from pyreqwest.client import ClientBuilder
from pyreqwest.compatibility.httpx import HttpxTransport
from pyreqwest.exceptions import PyreqwestError

from blindmark.errors import BadInput
from blindmark.runner.failures import Failure
from blindmark.runner.keys import Scrubber, key_for, login_in_url
from blindmark.runner.proxies import check_proxies
from blindmark.runner.replies import Reply, failed, read_reply
from blindmark.study.models import Model
from blindmark.study.providers import ANTHROPIC, UNNAMED_RESOURCE
from blindmark.study.statuses import Status

LARGEST_REPLY = 32 * 2**20
_LONGEST_SLEEP = 0.25


@dataclass(slots=True)
class Exchange:
    """What came back, with keys hidden. `fault` is set if the reply never came whole."""

    http_status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    raw: str | None = None
    fault: Failure | None = None
    seconds: float = 0

    def reply(self) -> Reply:
        if self.fault:
            return failed(self.fault, self.http_status)
        return read_reply(self.http_status or 0, self.headers, self.raw or "", time.time())


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1") or (host.startswith("127.") and host[-1].isdigit())


class Network:
    """An event loop in a thread of its own: the caller's may be running one, as a notebook's is."""

    def __init__(self) -> None:
        # Each exchange that has ended. Whoever would wake the caller puts None there.
        self.landed: SimpleQueue[asyncio.Task[Exchange] | None] = SimpleQueue()

    def __enter__(self) -> Self:
        self._flying: set[asyncio.Task[Exchange]] = set()  # the loop holds them only weakly
        self._transports: dict[tuple[bool, bool], HttpxTransport] = {}
        self._loop = asyncio.new_event_loop()
        self._stir()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def _stir(self) -> None:
        """Under Wine the call that wakes a loop is now and then lost, and it would sleep on."""
        self._loop.call_later(_LONGEST_SLEEP, self._stir)

    def transport(self, *, local: bool, secure: bool) -> HttpxTransport:
        """It finds the system's proxy and certificates. No proxy can reach this machine's ports.

        httpx's own takes several times as long over each request. A bare transport keeps no
        cookies and logs no address.
        """
        if (local, secure) not in self._transports:
            builder = ClientBuilder().http1_only().gzip(True).follow_redirects(False)
            # Only Linux may have no certificates of its own.
            usual = sys.platform == "linux" and certifi.where()
            if trusted := (secure and os.environ.get("SSL_CERT_FILE")) or usual:
                builder = builder.add_root_certificate_pem(Path(trusted).read_bytes())
            self._transports[local, secure] = HttpxTransport(
                (builder.no_proxy() if local else builder).build()
            )
        return self._transports[local, secure]

    def start(self, *exchanges: Coroutine[Any, Any, Exchange]) -> None:
        def begin() -> None:
            for task in map(asyncio.create_task, exchanges):
                self._flying.add(task)
                task.add_done_callback(land)

        def land(task: asyncio.Task[Exchange]) -> None:
            self._flying.remove(task)
            self.landed.put(task)

        self._loop.call_soon_threadsafe(begin)

    def finish(self, exchange: Coroutine[Any, Any, Exchange]) -> Exchange:
        return asyncio.run_coroutine_threadsafe(exchange, self._loop).result()

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._abandon(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _abandon(self) -> None:
        flying = asyncio.all_tasks() - {asyncio.current_task()}
        for task in flying:
            task.cancel()
        await asyncio.gather(*flying, return_exceptions=True)
        for transport in self._transports.values():
            await transport.aclose()


class Client:
    """Talks to one model's endpoint. Making one checks its key, and any proxy."""

    def __init__(
        self, model: Model, deadline: float, network: "Network", others: Iterable[Model] = ()
    ) -> None:
        self._model = model
        self._deadline = deadline
        self._scrub = Scrubber([model, *others])
        self._headers = {"user-agent": "blindmark", "accept-encoding": "gzip"}
        if UNNAMED_RESOURCE in model.base_url:
            fix = f"In study.toml, put your resource's name in place of {UNNAMED_RESOURCE}."
            raise BadInput(f"the base_url of {model.name} is only an example", fix=fix)
        self._key = key = key_for(model)
        if key:
            self._headers["authorization"] = f"Bearer {key}"
        if login := login_in_url(model.base_url):
            self._headers["authorization"] = f"Basic {login}"
        self._chat = self._url("chat/completions")
        self._posting = httpx.Headers({**self._headers, "content-type": "application/json"})
        self._network = network
        self._local = is_local(str(self._chat))
        if not self._local:
            check_proxies()

    async def chat(self, body: str) -> Exchange:
        return await self._send(
            httpx.Request("POST", self._chat, headers=self._posting, content=body.encode())
        )

    async def models(self, after: str | None = None) -> Exchange:
        url, headers = self._url("models"), self._headers
        if self._model.provider is ANTHROPIC:  # its list is no part of what it copies from OpenAI
            headers = {**headers, "x-api-key": self._key or "", "anthropic-version": "2023-06-01"}
            headers.pop("authorization", None)
        url = url.copy_add_param("after_id", after) if after else url
        return await self._send(httpx.Request("GET", url, headers=headers))

    async def _send(self, request: httpx.Request) -> Exchange:
        exchange, received, started = Exchange(), bytearray(), time.perf_counter()
        try:
            # httpx's own timeout is for each read, so a reply that drips would never end.
            async with asyncio.timeout(self._deadline):
                await self._receive(request, exchange, received)
        except TimeoutError:
            detail = f"no whole reply within the deadline of {self._deadline:g} s"
            exchange.fault = Failure(Status.PASSING_FAULT, detail)
        except (httpx.HTTPError, PyreqwestError, OSError) as error:
            exchange.fault = self._fault(error)
        exchange.seconds = time.perf_counter() - started
        if exchange.http_status is not None:
            text = received.decode(errors="replace")
            exchange.raw = self._scrub(text, answer=exchange.http_status == 200)
        return exchange

    async def _receive(self, request: httpx.Request, into: Exchange, received: bytearray) -> None:
        transport = self._network.transport(local=self._local, secure=request.url.scheme == "https")
        response = await transport.handle_async_request(request)
        try:
            into.http_status = response.status_code
            into.headers = {
                name: self._scrub(value)
                for name, value in response.headers.items()
                if name not in ("set-cookie", "authorization")
            }
            assert isinstance(response.stream, httpx.AsyncByteStream)
            async for chunk in response.stream:  # the transport has unzipped it
                received += chunk
                if len(received) > LARGEST_REPLY:
                    del received[2**16 :]
                    detail = f"the reply is larger than {LARGEST_REPLY >> 20} MB"
                    into.fault = Failure(Status.PASSING_FAULT, detail, doubtful=True)
                    return
        finally:
            await response.aclose()

    def _fault(self, error: Exception) -> Failure:
        details = getattr(error.__cause__ or error, "details", None) or {}
        causes = [each["message"] for each in details.get("causes") or ()] or [str(error)]
        unreachable = isinstance(error, httpx.ConnectError)
        what = f"cannot reach {self._model.address}" if unreachable else "the connection failed"
        if any("tunnel" in cause for cause in causes):
            what = "the proxy made no connection"
        detail = self._scrub(f"{what}: {causes[-1]}")
        return Failure(Status.PASSING_FAULT, detail, unreachable=unreachable)

    def _url(self, path: str) -> httpx.URL:
        url = urlsplit(self._model.base_url)
        base = self._model.base_path
        try:
            return httpx.URL(url._replace(path=f"{base}/{path}", fragment="").geturl())
        except (httpx.InvalidURL, ValueError):
            raise BadInput(
                f"the base_url of {self._model.name} is not a web address", fix="Correct it."
            ) from None
