"""How long work says where it has got to."""

from collections.abc import Callable

# Told the name of a step, how much of it is done, and how much there is.
OnProgress = Callable[[str, int, int], None]


def unheard(*_: object) -> None:
    """The listener for a caller who gave none."""
