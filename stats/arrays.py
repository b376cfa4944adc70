"""The kinds of array that the statistics work on."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Names:
    """A column of names: each row's number, and the name of each number."""

    codes: Counts
    names: list[str]

    @classmethod
    def of(cls, column: "pd.Series[str]") -> "Names":
        return cls(np.asarray(column.cat.codes, np.int64), column.cat.categories.tolist())

    def among(self, names: Collection[str]) -> Mask:
        """The rows that have one of these."""
        return np.array([*(name in names for name in self.names), False])[self.codes]

    def count(self, rows: Mask | Counts, weights: Floats | None = None) -> Floats:
        """For each name, how many of the rows have it, or the sum of their weights."""
        return np.bincount(self.codes[rows], weights, len(self.names)).astype(np.float64)


def mask(column: "pd.Series[bool]") -> Mask:
    return np.asarray(column.to_numpy(np.bool_, na_value=False))
