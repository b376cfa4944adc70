"""One HTTP exchange with an OpenAI-compatible endpoint, under a deadline."""

import asyncio
import logging
import os
import re
import ssl
import time
from collections import defaultdict
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self
from urllib.parse import urlsplit

import certifi
import httpx

from blindmark.errors import BadInput
from blindmark.runner.failures import Failure
from blindmark.runner.keys import Scrubber, key_for, login_in_url
from blindmark.runner.replies import Reply, failed, read_reply
from blindmark.study.models import Model
from blindmark.study.providers import ANTHROPIC, UNNAMED_RESOURCE
from blindmark.study.statuses import Status

LARGEST_REPLY = 32 * 2**20
_LONGEST_SLEEP = 0.25
_THREAD = "blindmark network"

# httpx logs each address, and an address may hold a key.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != _THREAD)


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
        self._clients: list[httpx.AsyncClient] = []
        self._idle = defaultdict[tuple[bool, bool], list[httpx.AsyncClient]](list)
        self._untrusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # quick to make, for plain HTTP
        self._loop = asyncio.new_event_loop()
        self._stir()
        self._thread = Thread(target=self._loop.run_forever, name=_THREAD, daemon=True)
        self._thread.start()
        return self

    def _stir(self) -> None:
        """Under Wine the call that wakes a loop is now and then lost, and it would sleep on."""
        self._loop.call_later(_LONGEST_SLEEP, self._stir)

    @contextmanager
    def client(self, *, local: bool, secure: bool) -> Iterator[httpx.AsyncClient]:
        """One that no other exchange is using, since one large pool is slow.

        It goes through the system's proxy, unless the address is this machine's.
        """
        idle = self._idle[local, secure]
        if not idle:
            idle.append(
                httpx.AsyncClient(
                    verify=self._trusted if secure else self._untrusting,
                    trust_env=not local,
                    timeout=None,
                )
            )
            self._clients.append(idle[0])
        client = idle.pop()
        try:
            yield client
        finally:
            idle.append(client)

    @cached_property
    def _trusted(self) -> ssl.SSLContext:
        """The system's certificates or those of SSL_CERT_FILE, and the usual authorities'."""
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())
        return context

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
        for client in self._clients:
            await client.aclose()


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
                with self._network.client(
                    local=self._local, secure=request.url.scheme == "https"
                ) as client:
                    await self._receive(await client.send(request, stream=True), exchange, received)
        except TimeoutError:
            detail = f"no whole reply within the deadline of {self._deadline:g} s"
            exchange.fault = Failure(Status.PASSING_FAULT, detail)
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            exchange.fault = self._fault(error)
        exchange.seconds = time.perf_counter() - started
        if exchange.http_status is not None:
            text = received.decode(errors="replace")
            exchange.raw = self._scrub(text, answer=exchange.http_status == 200)
        return exchange

    async def _receive(self, response: httpx.Response, into: Exchange, received: bytearray) -> None:
        try:
            into.http_status = response.status_code
            into.headers = {
                name: self._scrub(value)
                for name, value in response.headers.items()
                if name not in ("set-cookie", "authorization")
            }
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > LARGEST_REPLY:
                    del received[2**16 :]
                    detail = f"the reply is larger than {LARGEST_REPLY >> 20} MB"
                    into.fault = Failure(Status.PASSING_FAULT, detail, doubtful=True)
                    return
        finally:
            await response.aclose()

    def _fault(self, error: Exception) -> Failure:
        unreachable = isinstance(error, httpx.ConnectError)
        what = f"cannot reach {self._model.address}" if unreachable else "the connection failed"
        if isinstance(error, httpx.ProxyError | httpx.InvalidURL):
            what = "the proxy made no connection"
        detail = self._scrub(f"{what}: {str(error) or type(error).__name__}")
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


_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_ADDRESS = re.compile(
    r"(?:(?:https?|socks5h?)://)?(?:[^\s/?#\"]+@)?(?:[\w.-]+|\[[\da-f:.]+])(?::(\d+))?/?", re.ASCII
)


def check_proxies() -> None:
    """Refuse one that is no proxy's address. The message omits it, as it may hold a password."""
    for name, value in os.environ.items():
        if value and name.lower() in _VARIABLES:
            address = _ADDRESS.fullmatch(value)
            if not (address and 0 < int(address[1] or 80) < 2**16):
                raise BadInput(
                    f"{name} is not the address of a proxy, so nothing was sent",
                    fix="Write it as http://HOST:PORT, with no quotes or spaces, or unset it.",
                )
