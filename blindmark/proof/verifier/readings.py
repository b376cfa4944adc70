"""The figures under one reader's marks, and what several readings leave open."""

from __future__ import annotations

from collections import Counter
from statistics import pstdev
from typing import Any

from .basics import UNWORKED, Row, fold
from .formulas import fisher, gap_of, hypergeometric, mean, share, sign_test, sum_test
from .records import Evidence, KeptAttempt
from .replies import ReadReply, grouped

NAMED_BY_THE_STUDY = ("models", "conditions", "without", "counts", "rates", "repetitions")


class ScoredReply:
    """A reply under one reader's marks. `correct` and `myth` are None where they are unknown."""

    __slots__ = ("ask", "correct", "mark", "myth", "options", "part")

    def __init__(self, reply: ReadReply | ScoredReply, mark: str, correct: Any, myth: Any) -> None:
        self.ask: KeptAttempt = reply.ask
        self.part: str | None = reply.part
        self.options: int = reply.options
        self.mark, self.correct, self.myth = mark, correct, myth


Scores = list[ScoredReply]
Pairs = list[tuple[ScoredReply, ScoredReply]]


class Recount:
    """`main` names the main rubric, and `paired` the two conditions that are compared."""

    def __init__(self, study: Evidence, replies: list[ReadReply], main: str, paired: Row | None):
        self.study, self.replies, self.main, self.paired = study, replies, main, paired or {}
        rubrics = study.settings["rubrics"]
        self.names = {part: [m["name"] for m in each["marks"]] for part, each in rubrics.items()}
        self.names[None] = ["checked", "myth", "other"]
        self.right = {
            part: {m["name"] for m in each["marks"] if m.get("correct")}
            for part, each in rubrics.items()
        }
        first, second = (
            {place_of(each.ask) for each in replies if each.ask.condition == self.paired.get(side)}
            for side in ("first", "second")
        )
        self.both_ways = first & second
        # Readers who gave a reply the same mark share one object.
        self.last_scored: list[ScoredReply | None] = [None] * len(replies)

    def scores(self, reader: str, marked_by: set[str]) -> Scores:
        """The choices, and the open responses that the reader and all of `marked_by` marked."""
        myths = {part: {m for m in ms if fold(m) == "myth"} for part, ms in self.names.items()}
        rows, last = [], self.last_scored
        scores: tuple[str, bool | None, bool | None]
        for at, each in enumerate(self.replies):
            if each.chose:
                myth = each.chose == "myth" if each.myth_offered else None
                scores = (each.chose, each.chose == "checked", myth)
            elif reader in each.marks and marked_by <= each.marks.keys():
                mark, good, bad = each.marks[reader], self.right[each.part], myths[each.part]
                scores = (mark, mark in good if good else None, mark in bad if bad else None)
            else:
                continue
            if not (row := last[at]) or row.mark != scores[0]:
                row = last[at] = ScoredReply(each, *scores)
            rows.append(row)
        return rows

    def scored(self, rows: Scores) -> Scores:
        return [row for row in rows if row.part == self.main and row.correct is not None]

    def pairs(self, rows: Scores, by: str = "correct") -> Pairs:
        first, second = (
            {
                place_of(row.ask): row
                for row in rows
                if row.ask.condition == self.paired.get(side) and getattr(row, by) is not None
            }
            for side in ("first", "second")
        )
        return [(row, second[ask]) for ask, row in first.items() if ask in second]

    def figures(self, rows: Scores) -> Row:
        scored = [row.correct for row in self.scored(rows)]
        figures: Row = {"n": len(scored), "accuracy": share(sum(scored), len(scored))}
        figures |= dict.fromkeys(("pooled", "sign", "flip", "bootstrap", "mcnemar", "myth"))
        if pairs := self.pairs(rows):
            pooled, gaps = rates(pairs), gaps_by_question(pairs)
            pooled["gap"] = round(pooled["gap"], 12)  # thirds that cancel leave a trace
            for name, side in zip(("choice", "open"), zip(*pairs)):
                chance = sum(1 / row.options for row in side if row.options) / len(side)
                pooled[f"{name}_corrected"] = share(pooled[name] - chance, 1 - chance) or 0.0
            pooled["gap_corrected"] = pooled["choice_corrected"] - pooled["open_corrected"]
            apart = sign_test(a.correct - b.correct for a, b in pairs)
            mcnemar = {"choice_only": apart["higher"], "open_only": apart["lower"], "p": apart["p"]}
            figures |= {
                "pooled": pooled,
                "sign": sign_test(gaps),
                "flip": gap_of(gaps),
                "mcnemar": mcnemar,
            }
            if len(gaps) > 1:
                draws = self.study.settings["analysis"]["resamples"]
                figures["bootstrap"] = {
                    "questions": len(gaps),
                    "resamples": draws,
                    "mean": mean(gaps),
                }
        if pairs := self.pairs(rows, "myth"):
            myth = {**rates(pairs, "myth"), **sign_test(gaps_by_question(pairs, "myth"))}
            figures["myth"] = {key: myth[key] for key in myth.keys() - {"gap", "tied"}}
        return figures

    def tally(self, rows: Scores) -> Row | None:
        if not rows:
            return None
        given = Counter(row.mark for row in rows)
        counts = {name: given[name] for name in self.names[rows[0].part]}
        right = None if rows[0].correct is None else sum(row.correct for row in rows)
        return {
            "n": len(rows),
            "counts": counts,
            "rates": {name: n / len(rows) for name, n in counts.items()},
            "correct": right,
            "accuracy": None if right is None else right / len(rows),
        }

    def group(self, rows: Scores) -> Row:
        """One model, or one question."""
        conditions = {}
        for name, some in by_condition(rows).items():
            right = sum(row.correct for row in some)
            conditions[name] = {"n": len(some), "correct": right, "accuracy": right / len(some)}
        return {**rates(self.pairs(rows)), "conditions": conditions}

    def model(self, rows: Scores) -> Row:
        spreads = {name: spread(some) for name, some in by_condition(rows).items()}
        return {
            **self.group(rows),
            "marks": self.tally([row for row in rows if row.part == self.main]),
            "repetitions": {name: each for name, each in spreads.items() if each},
        }

    def flagged(self, questions: dict[str, Scores]) -> list[str]:
        """Items on which under a third of the answers are right, in each format that there is."""
        sides = [self.paired.get(side) for side in ("first", "second")]
        offers = {self.paired.get(f"{side}_has_options") for side in ("first", "second")}
        by_side = self.both_ways and len(offers) > 1
        formats = sides if by_side else {self.main, None} & {each.part for each in self.replies}

        def is_hard(rows: Scores, format: str | None) -> bool:
            some = [r.correct for r in rows if format == (r.ask.condition if by_side else r.part)]
            return 3 * some.count(True) < len(some) - some.count(None)

        hard = (id for id, rows in questions.items() if all(is_hard(rows, f) for f in formats))
        return sorted(hard) if formats else []

    def hedge(self, rows: Scores) -> Row | None:
        said = [(self.study.scanned[row.ask.id].hedged, row.correct) for row in self.scored(rows)]
        hedged, plain = ([right for h, right in said if h is kind] for kind in (True, False))
        if not ((hedged or plain) and self.study.settings["analysis"]["hedges"]):
            return None
        counts = (sum(hedged), len(hedged), sum(plain), len(plain))
        named = dict(zip(("hedged_correct", "hedged", "plain_correct", "plain"), counts))
        return {**named, "p": fisher(*counts), "p_by_question": self.hedge_by_question(rows)}

    def hedge_by_question(self, rows: Scores) -> Any:
        """Hedged against plain answers to the same question, in each model's first repetition."""
        firsts: Scores = []
        for some in grouped(self.scored(rows), "model").values():
            firsts += min(grouped(some, "repetition").items())[1]
        hits, questions = 0, Counter[tuple[int, int, int]]()
        for some in grouped(firsts, "item").values():
            hedged = [row.correct for row in some if self.study.scanned[row.ask.id].hedged]
            questions[len(hedged), sum(row.correct for row in some), len(some)] += 1
            hits += sum(hedged)
        if sum(questions.values()) == len(firsts):
            right, n = questions[0, 1, 1], questions[0, 1, 1] + questions[0, 0, 1]
            return fisher(hits, len(firsts) - n, right, n)
        if not any(0 < hedged < n for hedged, _, n in questions):
            return None
        return sum_test((hypergeometric(*kind) for kind in questions.elements()), hits)

    def screen(self, rows: Scores) -> Row | None:
        """Under a rubric with no myth mark, any wrong mark agrees with the verdict "myth"."""
        verdicts = [(self.study.scanned[row.ask.id].screen, row) for row in self.scored(rows)]
        agreeing = [row.correct for verdict, row in verdicts if verdict == "checked"]
        myths = (row for verdict, row in verdicts if verdict == "myth")
        agreeing += [not row.correct if row.myth is None else row.myth for row in myths]
        screened = sum(bool(verdict) for verdict, _ in verdicts)
        scores = {"screened": screened, "decided": len(agreeing), "agreed": sum(agreeing)}
        return scores if screened else None

    def reading(self, rows: Scores) -> Row:
        items, masked = self.study.items, self.study.masked
        models, questions = grouped(rows, "model"), grouped(rows, "item")
        return {
            **self.figures(rows),
            "marks": self.tally([row for row in rows if row.part == self.main]),
            "conditions": {
                name: self.tally([row for row in some if row.part] or some)
                for name, some in grouped(rows, "condition").items()
            },
            "models": {name: self.model(models[name]) for name in grouped(self.replies, "model")},
            "questions": {id: self.group(questions[id]) for id in grouped(self.replies, "item")},
            "flagged": self.flagged(questions),
            "hedge": self.hedge(rows),
            "screen": self.screen(rows),
            "without": {
                tag: self.figures(
                    [r for r in rows if tag.casefold() not in items[r.ask.item]["item"]["tags"]]
                )
                for tag in self.study.settings["analysis"].get("without", ())
            },
            "without_masked": self.figures([row for row in rows if row.ask.pk not in masked])
            if masked
            else None,
        }

    def came_apart(self, readings: list[Scores]) -> Row | None:
        gaps = [[a.correct - b.correct for a, b in self.pairs(rows)] for rows in readings]
        agreed = Counter(each[0] for each in zip(*gaps) if len(set(each)) == 1)
        counts = {"pairs": len(gaps[0]), "choice_only": agreed[1], "open_only": agreed[-1]}
        return counts if gaps[0] else None

    def ends(self, readings: list[Scores]) -> list[Row]:
        """The figures with every dispute settled so as to lower the gap, and so as to raise it."""
        least, most = settled(readings, min), settled(readings, max)

        def raises_gap(ask: KeptAttempt) -> bool:
            return place_of(ask) in self.both_ways and ask.condition == self.paired["first"]

        return [
            self.figures([a if raises_gap(a.ask) else b for a, b in zip(*sides)])
            for sides in ((least, most), (most, least))
        ]

    def envelope(self, readings: list[Scores], ends: list[Row]) -> Row:
        bounds = [[r.correct for r in self.scored(settled(readings, end))] for end in (min, max)]
        envelope: Row = {"accuracy": list(map(mean, bounds)) if bounds[0] else None}
        spanned = span(
            [{**end, "flip": end["flip"] and {"mean": end["flip"]["mean"]}} for end in ends]
        )
        for group, spans in spanned.items():
            if group in ("pooled", "sign", "flip", "mcnemar", "myth"):
                unbounded = {"pairs", "tied", *(["higher", "lower"] if group == "myth" else [])}
                envelope[group] = spans and {k: v for k, v in spans.items() if k not in unbounded}
                # A test that leans one way at one end, and the other way at the other, is level
                # somewhere between.
                if spans and "p" in spans and lean(ends[0][group]) * lean(ends[1][group]) < 0:
                    envelope[group]["p"] = [spans["p"][0], 1.0]
        return envelope


def place_of(ask: KeptAttempt) -> tuple[str, str, int]:
    """What the two responses of a pair share."""
    return ask.item, ask.model, ask.repetition


def lean(test: Row) -> int:
    up, down = ("higher", "lower") if "higher" in test else ("choice_only", "open_only")
    return int(test[up] - test[down])


def settled(readings: list[Scores], end: Any) -> Scores:
    """Each row with the lowest, or the highest, of its readers' scores."""
    return [
        ScoredReply(
            rows[0],
            rows[0].mark,
            correct=None if rows[0].correct is None else end(row.correct for row in rows),
            myth=None if rows[0].myth is None else end(row.myth for row in rows),
        )
        if rows[0].part and any(row is not rows[0] for row in rows)
        else rows[0]
        for rows in zip(*readings)
    ]


def by_condition(rows: Scores) -> dict[str, Scores]:
    return grouped((row for row in rows if row.correct is not None), "condition")


def spread(rows: Scores) -> Row | None:
    """Accuracy in each repetition, if at least half of the items were scored in all of them."""
    repetitions, items = len(grouped(rows, "repetition")), grouped(rows, "item").values()
    whole = [some for some in items if len(some) == repetitions]
    if repetitions < 2 or 2 * len(whole) < len(items):
        return None
    runs = grouped((row for some in whole for row in some), "repetition").values()
    scores = [mean(row.correct for row in run) for run in runs]
    return {
        **{"items": len(whole), "repetitions": repetitions, "noise_floor": 1 / len(whole)},
        **{"mean": mean(scores), "low": min(scores), "high": max(scores), "sd": pstdev(scores)},
    }


def rates(pairs: Pairs, by: str = "correct") -> Row:
    first, second = (sum(getattr(pair[side], by) for pair in pairs) for side in (0, 1))
    parts = {"choice": first, "open": second, "gap": first - second}
    return {"pairs": len(pairs), **{name: share(n, len(pairs)) for name, n in parts.items()}}


def gaps_by_question(pairs: Pairs, by: str = "correct") -> list[float]:
    gaps: dict[str, list[int]] = {}
    for first, second in pairs:
        gaps.setdefault(first.ask.item, []).append(getattr(first, by) - getattr(second, by))
    return list(map(mean, gaps.values()))


def span(readings: list[Any], by_name: bool = False) -> Any:
    """The lowest and highest of each figure. `by_name` is for keys that are the study's own."""
    if any(each is None for each in readings):
        return None
    if any(each is UNWORKED for each in readings):
        return UNWORKED
    if isinstance(readings[0], list):
        return [min(each[0] for each in readings), max(each[1] for each in readings)]
    if not isinstance(readings[0], dict):
        return [min(readings), max(readings)]
    return {
        key: span([each.get(key) for each in readings], not by_name and key in NAMED_BY_THE_STUDY)
        for key in readings[0]
        if by_name or key not in ("questions", "reasons", "flagged")
    }
