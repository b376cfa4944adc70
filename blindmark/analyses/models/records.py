"""A table or a comparison as unrounded records, for a CSV file or a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from blindmark.analyses.models.scope import OneFigure
from blindmark.analyses.models.table import Breakdown
from blindmark.analyses.models.versus import Versus
from blindmark.stats.figures import AVERAGE

Fields = list[tuple[str, object]]
_OF_AN_ESTIMATE = ("n", "questions", "value", "interval")
_OF_A_MARGIN = ("questions", "gap", "interval", "p", "p_holm")


class Record(NamedTuple):
    """A cell or a pair. `about` says which, and `across` has what covers all its `readings`."""

    about: Fields
    across: Fields
    readings: dict[str, Fields]
    reason: str

    def wide(self) -> Fields:
        """One row, in which a reading's own columns end in its name."""
        own = [(f"{key}:{name}", v) for name, each in self.readings.items() for key, v in each]
        return [*self.about, *self.across, *own, ("reason", self.reason)]

    def long(self) -> Iterator[dict[str, object]]:
        """A row for each reading."""
        for name, own in self.readings.items():
            row: dict[str, object] = {}
            for key, value in [*self.about, ("reading", name), *own][::-1]:
                row[f"kept:{key}" if key in row else key] = value
            yield dict(reversed(row.items()))


def cell_records(tables: Iterable[Breakdown], where: str) -> Iterator[Record]:
    for table in tables:
        for cell in table.cells:
            about = [*cell.by.items(), *_about(table, where), ("asked", cell.asked)]
            readings = {r: _fields(each, *_OF_AN_ESTIMATE) for r, each in cell.readings.items()}
            if cell.average:
                readings[_average(table)] = _fields(cell.average, *_OF_AN_ESTIMATE)
            yield Record(about, _fields(cell, "span", "interval"), readings, _why(cell.reasons))


def pair_records(found: Versus, where: str) -> Iterator[Record]:
    for match in found.pairs:
        names = [*match.by.items(), ("first", match.models[0]), ("second", match.models[1])]
        readings = {r: _fields(each, *_OF_A_MARGIN) for r, each in match.readings.items()}
        if match.average:
            readings[_average(found)] = _fields(match.average, *_OF_A_MARGIN, "other_readers")
        about = [*names, *_about(found, where), ("call", match.call)]
        reason = _why(next(iter(match.readings.values())).reasons)
        yield Record(about, _fields(match, "span", "interval"), readings, reason)


def _about(found: OneFigure, where: str) -> Fields:
    condition = None if "condition" in found.by else found.condition
    named = {"figure": found.measure.name, "condition": condition, "where": where}
    return [(key, value) for key, value in named.items() if value]


def _average(found: OneFigure) -> str:
    """A reader may have that name too."""
    return f"readers' {AVERAGE}" if AVERAGE in found.readings else AVERAGE


def _fields(figures: object, *names: str) -> Fields:
    found: Fields = []
    for name in names:
        value = getattr(figures, name)
        if name in ("span", "interval", "other_readers"):
            found += zip((f"{name}_low", f"{name}_high"), value or (None, None), strict=True)
        else:
            found.append((name, value))
    return found


def _why(reasons: Mapping[str, str]) -> str:
    return "; ".join(dict.fromkeys(reasons.values()))
