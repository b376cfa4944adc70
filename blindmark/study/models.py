"""The study file's tables on who is asked, and how."""

import json
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec

from blindmark.files.settings import Count, Name, Settings
from blindmark.study.providers import PROVIDERS, Provider, provider_at

OPENROUTER = PROVIDERS["openrouter"].base_url
OPENROUTER_KEY = PROVIDERS["openrouter"].key_variable
KEY_IN_PATH = re.compile(r"(?<=/)(?:sk-|gsk_|hf_|AIza|xai-|nvapi-)[\w-]{8,}")

# The upper bound refuses TOML's inf and nan.
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Model(Settings, frozen=True):
    """`[[models]]`: one model at one endpoint. Either of `name` and `model` fills the other.

    Only `model` and `params` change what is sent. Prices are in dollars per million tokens.
    """

    name: str = ""
    model: str = ""
    maker: str | None = None
    family: str | None = None
    base_url: Name = OPENROUTER
    api_key_env: str | None = None
    concurrency: Count = 4
    params: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    per_minute: Positive | None = None
    price_in: Amount | None = None
    price_out: Amount | None = None

    def __post_init__(self) -> None:
        from msgspec.structs import force_setattr

        if not (self.name or self.model):
            raise ValueError('a model needs its id, such as model = "llama3.2"')
        force_setattr(self, "name", self.name or self.model)
        force_setattr(self, "model", self.model or self.name)
        # Neither message repeats the value, which may hold a key.
        if not _is_web_address(self.base_url):
            raise ValueError('base_url needs a web address, such as "http://127.0.0.1:11434/v1"')
        if self.api_key_env and not re.fullmatch(r"[A-Za-z_]\w*", self.api_key_env, re.ASCII):
            raise ValueError(
                'api_key_env takes the name of a variable, such as "MY_KEY", never the key itself'
            )
        if (self.price_in is None) != (self.price_out is None):
            raise ValueError("give both price_in and price_out, or neither")
        check_params(self.params)

    @property
    def on_openrouter(self) -> bool:
        return f".{urlsplit(self.base_url).hostname}".endswith(".openrouter.ai")

    @property
    def key_variable(self) -> str | None:
        return self.api_key_env or (OPENROUTER_KEY if self.on_openrouter else None)

    @property
    def provider(self) -> Provider | None:
        return provider_at(self.base_url, self.api_key_env)

    @property
    def base_path(self) -> str:
        return urlsplit(self.base_url).path.rstrip("/").removesuffix("/chat/completions")

    @property
    def address(self) -> str:
        """`base_url` without the parts that can hold a key, so fit to store and print."""
        url = urlsplit(self.base_url)
        path = KEY_IN_PATH.sub("[key]", self.base_path)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"

    @property
    def account(self) -> str:
        """Models with the same account share limits. A key's free models have their own."""
        tier = "free" if self.model.endswith(":free") else ""
        return f"{self.address} {self.key_variable or ''} {tier}".strip()


class Run(Settings, frozen=True):
    """`[run]`: how patiently to ask. Times are in seconds. None of it changes what is sent."""

    attempts: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5
    deadline: Positive = 300
    backoff: Amount = 1
    longest_wait: Positive = 120
    per_minute: Positive | None = None
    max_cost: Amount | None = None


class Capture(Settings, frozen=True):
    """`[capture]`: answers pasted from chat apps."""

    minutes: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 12


def same_model(asked: str, served: str) -> bool:
    """Whether a reply's name for a model is the one asked for, give or take a tag or a date.

    >>> same_model("gpt-4o", "gpt-4o-2024-08-06"), same_model("gpt-4o", "gpt-4o-mini")
    (True, False)
    """

    def bare(name: str) -> str:
        last = re.split(r"[/\\]", name.lower())[-1]
        return re.sub(r"(:latest|-latest|:free|:nitro|:floor|@\w+|\.gguf)+$", "", last)

    dated = r"(-(\d{4}-\d\d-\d\d|\d{8}|\d{4}|\d\d-\d\d|\d{3}))?"
    return bool(re.fullmatch(re.escape(bare(asked)) + dated, bare(served)))


def check_params(params: dict[str, Any]) -> None:
    """Refuse parameters that cannot be sent as they are written."""
    for name in ("model", "messages"):
        if name in params:
            raise ValueError(f'params cannot set "{name}", which comes from the study')
    if params.get("stream"):
        raise ValueError("params cannot set stream: each reply is read and stored whole")
    if params.get("n", 1) != 1:
        raise ValueError("params cannot set n: use repetitions, at the top of the file")
    if not isinstance(params.get("provider", {}), dict):
        raise ValueError('params.provider must be a table, such as { order = ["groq"] }')
    try:
        json.dumps(params, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("params cannot hold a date, inf or nan, which JSON lacks") from None


def _is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        located = url.hostname and url.hostname.encode("idna") and url.port != 0
    except ValueError:
        return False
    return bool(located) and url.scheme in ("http", "https") and not re.search(r"[\s\0-\x1f]", text)


def in_round(name: str, round: int) -> str:
    """The name of a model that answers the same questions again in a round.

    >>> in_round("bot", 1), in_round("bot", 2), without_round("bot@2"), without_round("a@20240620")
    ('bot', 'bot@2', 'bot', 'a@20240620')
    """
    return f"{name}@{round}" if round > 1 else name


def without_round(name: str) -> str:
    return re.sub(r"(?<=.)@[1-9][0-9]{0,3}$", "", name)
