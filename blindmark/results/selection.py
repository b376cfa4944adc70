"""What `table` and `versus` are asked for. It stands apart so that asking loads no pandas."""

from collections.abc import Sequence
from typing import NamedTuple


class Selection(NamedTuple):
    """Which figure, on which rows. Each field is the option of that name."""

    by: Sequence[str]
    rate: str | None
    criterion: str | None
    condition: str | None
    assist: str | None
