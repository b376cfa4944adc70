"""What a command on one figure is asked for. It stands apart so that asking loads no pandas."""

from collections.abc import Sequence
from typing import NamedTuple


class Selection(NamedTuple):
    """Which figure, on which rows. Each field is the option of that name."""

    by: Sequence[str] = ()
    rate: str | None = None
    criterion: str | None = None
    condition: str | None = None
    assist: str | None = None
    every: int | None = None
    against: str | None = None
    where: Sequence[tuple[str, str]] = ()
