"""Checking the proxy variables: an HTTP library may pass over a bad one, and connect directly."""

import os
import re

from blindmark.errors import BadInput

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
