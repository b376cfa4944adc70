"""Finding a model's API key, and keeping it out of whatever is stored or printed."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from blindmark.errors import BadInput
from blindmark.study.models import KEY_IN_PATH, OPENROUTER, OPENROUTER_KEY, Model

HIDDEN = "[key]"
_SECRET_NAME = re.compile(r"key|token|secret|sig|pass|code|auth", re.IGNORECASE)
# Local servers take stand-ins such as "ollama" or "none", which an answer may hold by chance.
_SHORTEST_KEY = 8


def key_variable_for(model: Model) -> str | None:
    """The variable that holds the model's key. One that would go astray is refused."""
    name = model.key_variable
    # Only the default is this very object. The same address, written out, is the user's choice.
    if model.base_url is OPENROUTER and name != OPENROUTER_KEY:
        raise BadInput(
            f"{model.name} has api_key_env and no base_url, so its key would go to OpenRouter",
            fix="Give the base_url of the provider whose key it is (for census, --base-url). "
            f"If that is OpenRouter, it is {OPENROUTER}",
        )
    if name == OPENROUTER_KEY and not (model.on_openrouter and model.address.startswith("https:")):
        raise BadInput(
            f"{name} is only ever sent to https://openrouter.ai, and {model.name} is at "
            f"{model.address}",
            fix="Put that endpoint's key in a variable of its own, and name it in api_key_env.",
        )
    return name


def key_for(model: Model) -> str | None:
    """The key to send, or None for an endpoint that was given none."""
    name = key_variable_for(model)
    if name is None:
        return None
    key = _variable(name)
    if not key and not name.isupper() and len(name) > 30:
        raise BadInput(
            f"api_key_env of {model.name} looks like a key",
            fix='Give the name of the variable that holds the key, such as "MY_KEY".',
        )
    if not key:
        how = f"export {name}=YOUR_KEY"
        if os.name == "nt":
            how = f'set {name}=YOUR_KEY in cmd, or $env:{name}="YOUR_KEY" in PowerShell'
        other = "" if model.api_key_env else "For a model elsewhere, give its base_url. "
        raise BadInput(
            f"{model.name} needs a key, and {name} is not set",
            fix=f"{other}To set the key: {how}",
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise BadInput(
            f"{name} holds a space or another character that no key has", fix="Copy it again."
        )
    return key


def _variable(name: str) -> str:
    """Its value, without the quotes that cmd keeps as part of it."""
    return os.environ.get(name, "").strip().strip('"')


def secrets_in_url(base_url: str) -> list[str]:
    url = urlsplit(base_url)
    found = [value for name, value in parse_qsl(url.query) if _SECRET_NAME.search(name)]
    found += KEY_IN_PATH.findall(url.path)
    if login := login_in_url(base_url):
        found += [unquote(url.password or url.username or ""), login]
    return found


def login_in_url(base_url: str) -> str | None:
    """A user and password in the address, as basic authentication sends them."""
    url = urlsplit(base_url)
    if not (url.username or url.password):
        return None
    return b64encode(unquote(f"{url.username or ''}:{url.password or ''}").encode()).decode()


class Scrubber:
    """Hides the keys of some models, in the spellings in which an endpoint may echo them."""

    def __init__(self, models: Iterable[Model]) -> None:
        secrets: set[str] = set()
        for model in models:
            secrets.add(_variable(model.key_variable or ""))
            secrets.update(secrets_in_url(model.base_url))
        self._short = [key for key in secrets if 0 < len(key) < _SHORTEST_KEY]
        spellings = set()
        for key in secrets - {"", *self._short}:
            escaped = json.dumps(key)[1:-1]
            spellings |= {key, escaped, escaped.replace("/", "\\/"), quote(key, safe="")}
            spellings.add(re.sub(r"[^\w-]", lambda found: f"\\u{ord(found[0]):04x}", key))
        self._spellings = sorted(spellings, key=len, reverse=True)

    def __call__(self, text: str, *, answer: bool = False) -> str:
        """In an `answer`, a key too short to be a real one is left alone."""
        for spelling in self._spellings:
            text = text.replace(spelling, HIDDEN)
        for key in () if answer else self._short:
            text = re.sub(rf'(?<=[\s=:\'"]){re.escape(key)}(?![\w-]|":)', HIDDEN, text)
        return text
