"""What the report's page and the reader's page share."""

from base64 import b64encode
from hashlib import sha256


def policy_source(text: str) -> str:
    """How a content security policy allows one inline script or style."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
