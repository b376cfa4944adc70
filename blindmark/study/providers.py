"""What is known of the usual providers. Only what `init` writes from it is ever sent."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from blindmark.errors import BadInput, suggest

# TOML has no null, so this value of `temperature` stands for leaving it out.
PROVIDERS_DEFAULT = "default"
UNNAMED_RESOURCE = "YOUR-RESOURCE"


@dataclass(frozen=True)
class Provider:
    """`params` suit all its models. It takes those in `ignores`, and does nothing with them."""

    base_url: str
    key_variable: str | None
    params: dict[str, Any] = field(default_factory=lambda: {"temperature": PROVIDERS_DEFAULT})
    ignores: tuple[str, ...] = ()
    batch_price: float = 0.5


OPENAI = Provider("https://api.openai.com/v1", "OPENAI_API_KEY")
ANTHROPIC = Provider(
    "https://api.anthropic.com/v1",
    "ANTHROPIC_API_KEY",
    {"temperature": PROVIDERS_DEFAULT, "max_tokens": 4096},
    (
        *("seed", "response_format", "reasoning_effort", "logprobs", "top_logprobs", "logit_bias"),
        *("presence_penalty", "frequency_penalty"),
    ),
)
AZURE = Provider(f"https://{UNNAMED_RESOURCE}.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY")
PROVIDERS = {
    "openai": OPENAI,
    "anthropic": ANTHROPIC,
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Provider(
        "http://127.0.0.1:11434/v1",
        None,
        {"temperature": 0, "max_tokens": 4096},
        (
            *("max_completion_tokens", "num_ctx", "options", "think"),
            *("top_k", "min_p", "repeat_penalty", "logit_bias"),
        ),
        batch_price=1,
    ),
    "azure": AZURE,
}


def provider_named(name: str) -> Provider:
    if provider := PROVIDERS.get(name.strip().casefold()):
        return provider
    fix = f"{suggest(name, PROVIDERS)} For any other endpoint, give --base-url."
    raise BadInput(f'"{name}" is not a known provider', fix=fix)


def provider_at(base_url: str, key_variable: str | None) -> Provider | None:
    """The provider at an address or, behind a gateway, the one whose key is sent there."""
    host = urlsplit(base_url).netloc.lower().replace("localhost", "127.0.0.1")
    if host.endswith(".azure.com"):
        return AZURE
    known = PROVIDERS.values()
    at_host = (each for each in known if urlsplit(each.base_url).netloc == host)
    by_key = (each for each in known if key_variable and each.key_variable == key_variable)
    return next(at_host, None) or next(by_key, None)


def azure_address(endpoint: str) -> str:
    """The address to ask, from either of those that Azure's portal shows.

    >>> azure_address("https://lab.openai.azure.com/")
    'https://lab.openai.azure.com/openai/v1'
    """
    url = urlsplit(endpoint)
    if url.path.strip("/") and not url.path.startswith("/openai/deployments"):
        return endpoint
    return f"{url.scheme}://{url.netloc}/openai/v1"
