"""What the choices show, with no reader: which wrong options drew models, and which slots."""

from dataclasses import dataclass, field

import pandas as pd

from blindmark.stats.significance import SignTest, Split, even_split, holm, sign_test

SLOT_LIMIT = 0.01
SLOT_LEAN = 0.05  # how far from its due a slot's share must also be


@dataclass(frozen=True)
class MythShare:
    """The myth's share of wrong choices, against the share of any one wrong option."""

    wrong: int
    myth: int
    share: float
    expected: float
    sign: SignTest


@dataclass(frozen=True)
class ModelSlots(Split):
    p_holm: float | None
    p_holm_by_question: float | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Slots(Split):
    """Over all readable choices. By model it is descriptive, and fails nothing."""

    passed: bool
    models: dict[str, ModelSlots]


def myth_share(rows: pd.DataFrame) -> MythShare | None:
    wrong = rows[rows["myth_offered"] & rows["chose"].isin(["myth", "other"])]
    wrong = wrong[wrong["options"] > 2]
    if wrong.empty:
        return None
    myth, expected = wrong["chose"] == "myth", 1 / (wrong["options"] - 1)
    by_question = (myth - expected).groupby(wrong["item"], observed=True).sum()
    return MythShare(
        len(wrong),
        int(myth.sum()),
        float(myth.mean()),
        round(float(expected.mean()), 12),
        sign_test(by_question),
    )


def distractor_split(rows: pd.DataFrame, seed: int) -> Split | None:
    """How the choices of an ordinary wrong option fell among those options."""
    offered = rows["options"] - 1 - rows["myth_offered"]
    known = rows["distractor"].notna() & (offered > 1)
    return even_split(
        rows["distractor"][known], offered[known], rows["item"].cat.codes[known], seed
    )


def slot_audit(frame: pd.DataFrame, seed: int, *, by_model: bool = True) -> Slots | None:
    def split_of(rows: pd.DataFrame) -> Split | None:
        return even_split(rows["choice"], rows["options"], rows["item"].cat.codes, seed)

    readable = frame.loc[frame["choice"].notna(), ["model", "item", "choice", "options"]]
    overall = split_of(readable)
    if overall is None:
        return None
    groups = readable.groupby("model", observed=True) if by_model else ()
    splits = {str(model): split for model, rows in groups if (split := split_of(rows))}
    pooled = holm([split.p for split in splits.values()])
    by_question = holm([split.p_by_question for split in splits.values()])
    models = {
        model: ModelSlots(**vars(split), p_holm=p, p_holm_by_question=other)
        for (model, split), p, other in zip(splits.items(), pooled, by_question, strict=True)
    }
    return Slots(**vars(overall), passed=not favours_a_slot(overall), models=models)


def favours_a_slot(split: Split) -> bool:
    """By more than chance, and by enough to matter."""
    lean = max(abs(n - due) for n, due in zip(split.counts, split.expected, strict=True)) / split.n
    p = split.p_by_question
    return p is not None and p < SLOT_LIMIT and round(lean, 12) > SLOT_LEAN
