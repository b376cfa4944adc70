"""Imitations of the usual providers, by their documentation and by reports of their errors."""

from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from tests.support.fake_server import Canned, completion, error

KEY = "sk-test-0123456789abcdef"


def rejected(message, **fields):
    return Canned({"error": {"message": message, "type": "invalid_request_error", **fields}}, 400)


def listing(*ids, **top):
    return Canned({"data": [{"id": id} for id in ids], **top})


def has_key(seen):
    return seen.headers.get("authorization") == f"Bearer {KEY}"


def openai(seen, served="gpt-5-2025-08-07"):
    if not has_key(seen):
        return error(401, "Incorrect API key provided", code="invalid_api_key")
    if not seen.raw:
        return listing("gpt-5", "gpt-4o")
    if "max_tokens" in seen.body:
        said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return rejected(said, param="max_tokens", code="unsupported_parameter")
    if seen.body.get("temperature", 1) != 1:
        said = "Unsupported value: 'temperature' does not support 0 with this model."
        return rejected(said, param="temperature", code="unsupported_value")
    return completion("1", model=served)


def azure(seen):
    if seen.raw and seen.model != "my-deployment":
        return error(404, "The API deployment does not exist.", code="DeploymentNotFound")
    return openai(seen)


def anthropic(seen):
    if not seen.raw:
        if seen.headers.get("x-api-key") != KEY or "anthropic-version" not in seen.headers:
            return error(401, "x-api-key header is required", type="authentication_error")
        if parse_qs(urlsplit(seen.path).query).get("after_id") == ["claude-haiku-4-5-20251001"]:
            return listing("claude-opus-4-7-20260416", has_more=False)
        return listing("claude-haiku-4-5-20251001", has_more=True)
    if not has_key(seen):
        return error(401, "Invalid Anthropic API Key", type="authentication_error")
    if "temperature" in seen.body:
        return rejected("`temperature` is deprecated for this model.")
    return completion("1", model=seen.model)


def gemini(seen):
    def invalid(message):
        body = [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]
        return Canned(body, 400)

    if not has_key(seen):
        sent = "authorization" in seen.headers
        return invalid("Please pass a valid API key" if sent else "Missing Authorization header.")
    if not seen.raw:
        return listing("models/gemini-2.5-flash")
    known = {"model", "messages", "temperature", "max_tokens", "response_format"}
    for name in seen.body.keys() - known:
        return invalid(f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 111}
    return completion("1", model=seen.model, usage=usage)


def openrouter(seen):
    if not seen.raw:
        return listing("openai/gpt-5")
    if not has_key(seen):
        return error(401, "No auth credentials found")
    if seen.body["provider"]["require_parameters"] and {"temperature", "top_k"} & seen.body.keys():
        return error(404, "No endpoints found that can handle the requested parameters.")
    return completion("1", model=seen.model)


def ollama(seen):
    return completion("1", model=seen.model) if seen.raw else listing("llama3.2:latest")


@dataclass
class Imitation:
    script: object
    origin: str
    path: str
    key_variable: str | None
    model: str


IMITATIONS = {
    "openai": Imitation(openai, "https://api.openai.com", "/v1", "OPENAI_API_KEY", "gpt-5"),
    "anthropic": Imitation(
        anthropic, "https://api.anthropic.com", "/v1", "ANTHROPIC_API_KEY", "claude-opus-4-7"
    ),
    "gemini": Imitation(
        gemini,
        "https://generativelanguage.googleapis.com",
        "/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-2.5-flash",
    ),
    "openrouter": Imitation(
        openrouter, "https://openrouter.ai", "/api/v1", "OPENROUTER_API_KEY", "openai/gpt-5"
    ),
    "ollama": Imitation(ollama, "http://127.0.0.1:11434", "/v1", None, "llama3.2"),
    "azure": Imitation(
        azure, "https://lab.openai.azure.com", "/openai/v1", "AZURE_OPENAI_API_KEY", "my-deployment"
    ),
}
