"""Bradley and Terry's (1952) strengths: natural logs, centred on 0. A tie is half a win each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blindmark.rubric.measures import WIN_RATE, Ends
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.estimates import ONE_QUESTION, Estimator, held, question_sums
from blindmark.stats.figures import Measured, estimate
from blindmark.stats.resampling import settled, stream
from blindmark.stats.significance import flip_p

# Many models, or many kinds of question, get fewer resamples, down to the fewest.
_MOST_NUMBERS, _FEWEST_RESAMPLES = 20_000_000, 1000
_NUMBERS_AT_ONCE = 1 << 20
IN_A_CROWD = "in a crowd, that is worked out for the readers' average only"


@dataclass(frozen=True)
class Games:
    """`first` met `second`, each a model's number, on a question, and `won` 1, a half or 0."""

    models: int
    first: Counts
    second: Counts
    won: Floats
    questions: Counts

    @property
    def cells(self) -> tuple[Counts, Floats]:
        """Each game twice: the place of (winner, loser) in a flat table, and the win's size."""
        places = (self.first * self.models + self.second, self.second * self.models + self.first)
        return np.concatenate(places), np.concatenate([self.won, 1 - self.won])

    @property
    def wins(self) -> Floats:
        """How often each row's model beat each column's."""
        table = np.bincount(*self.cells, self.models**2).astype(np.float64)
        return table.reshape(self.models, self.models)


def why_no_strengths(wins: Floats, names: Sequence[str]) -> str | None:
    """There are none unless wins lead from every model to every other (Ford 1957)."""
    from scipy.sparse.csgraph import shortest_path

    met = np.isfinite(shortest_path(wins, directed=False))
    if not met.all():
        groups = dict.fromkeys(", ".join([names[at] for at in row.nonzero()[0]]) for row in met)
        return f"these groups never met: {'; '.join(groups)}"
    beat = np.isfinite(shortest_path(wins))
    if beat.all():
        return None
    top, bottom = (
        ", ".join([names[at] for at in np.flatnonzero((leads >= leads.T).all(axis=1)).tolist()])
        for leads in (beat, beat.T)
    )
    return f"{top} never lost to the rest, and {bottom} never beat the rest"


def strengths_of(wins: Floats, start: Floats | None = None) -> Floats:
    """For each of a stack of tables of wins, the likeliest strengths, by Newton's method.

    >>> strengths_of(np.array([[[0, 7, 8], [3, 0, 6], [2, 4, 0.0]]])).round(6)
    array([[ 0.74057 , -0.149102, -0.591468]])
    """
    games, won = wins + wins.swapaxes(1, 2), wins.sum(axis=2)
    logs, itself = np.zeros(won.shape) + (0 if start is None else start), np.eye(won.shape[1])
    moving = np.arange(len(logs))
    for _ in range(200):
        strengths = np.exp(logs[moving])
        chances = strengths[:, :, None] / (strengths[:, :, None] + strengths[:, None, :])
        due = games[moving] * chances
        spread = due * chances.swapaxes(1, 2)
        # Adding 1 throughout holds the mean at 0.
        slope = itself * spread.sum(axis=2)[:, :, None] - spread + 1
        step = np.linalg.solve(slope, (won[moving] - due.sum(axis=2))[:, :, None])[:, :, 0]
        longest = np.abs(step).max(axis=1)
        logs[moving] += step / np.maximum(1, longest)[:, None]
        if not len(moving := moving[longest > 1e-7]):
            break
    return logs


def estimates_of(games: Games, estimator: Estimator) -> list[tuple[float, Ends | None]]:
    """Each model's strength and its interval. Ask `why_no_strengths` first.

    Each way round that two models met has a made-up question, which the first wins. Its shape is
    1/2 if they met on every question, and less if not; but a model's own always add up to 1/2
    each way, or a model with few votes would have next to none.
    """
    from scipy.sparse import csr_array

    wins = games.wins
    [logs] = strengths_of(wins[None])
    values = [settled(each) for each in logs]
    kinds = _kinds(games)
    if (questions := kinds.total()) < 2:
        return [(value, None) for value in values]
    meetings = np.zeros(wins.size)
    cells = games.cells[0]
    np.add.at(meetings, np.unique(np.tile(games.questions, 2) * wins.size + cells) % wins.size, 1)
    met, played = meetings.nonzero()[0], (wins + wins.T).ravel()
    made_up = [((int(cell), float(played[cell] / meetings[cell])),) for cell in met]
    own = meetings.reshape(wins.shape).sum(axis=1)
    least = np.minimum.outer(own, own).clip(max=questions).ravel()
    rows = [*sorted(kinds), *made_up]
    shapes = np.array([*(kinds[kind] for kind in sorted(kinds)), *meetings[met] / least[met] / 2])
    places, sizes = zip(*(entry for row in rows for entry in row), strict=True)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    units = csr_array((sizes, (places, owners)), shape=(wins.size, len(rows)))
    numbers = max(units.shape)
    resamples = min(estimator.resamples, max(_FEWEST_RESAMPLES, _MOST_NUMBERS // numbers))
    random, block, draws = stream(estimator.seed), max(1, _NUMBERS_AT_ONCE // numbers), []
    for done in range(0, resamples, block):
        weights = random.standard_gamma(shapes, (min(block, resamples - done), len(rows)))
        draws.append(strengths_of((units @ weights.T).T.reshape(-1, *wins.shape), logs))
    return [
        (value, held(value, each)) for value, each in zip(values, np.vstack(draws).T, strict=True)
    ]


def _kinds(games: Games) -> Counter[tuple[tuple[int, float], ...]]:
    """How many questions have each list of (cell, wins)."""
    cells, sizes = games.cells
    table = games.models**2
    keys, at = np.unique(np.tile(games.questions, 2) * table + cells, return_inverse=True)
    totals = np.bincount(at, sizes)
    questions, cells = np.divmod(keys[totals > 0], table)
    entries = list(zip(cells.tolist(), totals[totals > 0].tolist(), strict=True))
    ends = [*(np.flatnonzero(np.diff(questions)) + 1).tolist(), len(entries)]
    return Counter(tuple(entries[a:b]) for a, b in zip([0, *ends], ends, strict=False))


@dataclass(frozen=True)
class ModelStanding:
    """A tie is half a win. `interval` is the Bradley-Terry `strength`'s."""

    wins: int
    ties: int
    losses: int
    win_rate: float | None
    win_rate_interval: Ends | None
    strength: float | None
    interval: Ends | None


@dataclass(frozen=True)
class Position:
    """Wins by the side shown `first` and `second`. `share` is the first's, of those two."""

    first: int
    second: int
    ties: int
    questions: int
    share: float | None
    interval: Ends | None
    p: float | None


def standings_of(
    games: Games, names: Sequence[str], estimator: Estimator | None
) -> tuple[dict[str, ModelStanding], dict[str, str]]:
    """Of each model that played, with the reasons for any figure that they lack.

    With no `estimator`, as for one reader of a crowd, there are only the counts and win rates.
    """
    if not len(games.won):
        return {}, {"models": "no pair of two different models has the marks that it needs"}
    played, sides = np.unique(np.concatenate([games.first, games.second]), return_inverse=True)
    first, second = np.split(sides, 2)
    games = Games(len(played), first, second, games.won, games.questions)
    names, won = [names[at] for at in played], np.concatenate([games.won, 1 - games.won])
    counts = [
        np.bincount(sides[won == each], minlength=len(names)).tolist() for each in (1, 0.5, 0)
    ]
    if estimator is None:
        shares = (np.bincount(sides, won) / np.bincount(sides)).tolist()
        return {
            name: ModelStanding(wins, ties, losses, share, None, None, None)
            for name, wins, ties, losses, share in zip(names, *counts, shares, strict=True)
        }, dict.fromkeys(("win_rate_interval", "strength", "interval"), IN_A_CROWD)
    measured = Measured(WIN_RATE, estimator, np.tile(games.questions, 2), {"": won})
    by_model = (np.flatnonzero(sides == at) for at in range(len(names)))
    rates = [figure.readings[""] for figure in estimate(measured, by_model)]
    why = why_no_strengths(games.wins, names)
    reasons = dict.fromkeys(("strength", "interval"), why) if why else {}
    strengths = [(None, None)] * len(names) if why else estimates_of(games, estimator)
    if not why and strengths[0][1] is None:
        reasons["interval"] = ONE_QUESTION
    if any(rate.interval is None for rate in rates):
        reasons["win_rate_interval"] = ONE_QUESTION
    standings = {
        name: ModelStanding(wins, ties, losses, rate.value, rate.interval, *strength)
        for name, wins, ties, losses, rate, strength in zip(
            names, *counts, rates, strengths, strict=True
        )
    }
    return standings, reasons


def position_of(first_won: Floats, questions: Counts, estimator: Estimator) -> Position | None:
    """`first_won` is 1, a half or 0 for the side shown first, and NaN where that is unknown."""
    leads, _ = question_sums(2 * first_won - 1, questions)
    if not len(leads):
        return None
    share = estimator.mean(np.where(first_won == 0.5, np.nan, first_won), questions)
    first, second, ties = (int((first_won == each).sum()) for each in (1, 0, 0.5))
    p = flip_p(leads) if len(leads) > 1 else None
    return Position(first, second, ties, len(leads), share.value, share.interval, p)
