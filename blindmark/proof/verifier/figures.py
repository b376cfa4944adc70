"""The check that the results follow from the records."""

from __future__ import annotations

from typing import Any

from .agreement import second_reading
from .basics import ABSENT, UNWORKED, Faults, Row, compact, differences
from .bench import bench_figures
from .drift import rounds_read
from .headline import headline
from .history import history_figures, misses
from .judges import judge_figures
from .measures import (
    Readership,
    agreement_on,
    among,
    average_scores,
    basis_of,
    criteria_in,
    criterion_figures,
    pool_figures,
)
from .models import agreement_on_pairs, graded, model_figures, preference
from .paths import left_out_as
from .readership import peers
from .readings import Recount, span
from .records import Evidence, Exhibits
from .releases import has_changed, since
from .replies import ask_figures, compared, read_reply
from .rounds import round_figures


def criteria_figures(who: Readership, main: Row) -> Row:
    listed = criteria_in(who.rubric) if who.rows and not who.rubric.get("side_by_side") else []
    return {
        "criteria": {
            c["name"]: graded(who, c)
            if c.get("prefer")
            else criterion_figures(who, c, None if at else main)
            for at, c in enumerate(listed)
        },
        "rates": {name: who.figure(measure) for name, measure in who.rates.items()},
    }


def recomputed(study: Evidence) -> Row:
    replies = [read_reply(study, each) for each in study.responses]
    parts, stated = sorted({each.part for each in replies if each.part}), study.results
    main = study.settings["rubric"] if study.settings["rubric"] in parts or not parts else parts[0]
    paired = compared(study, replies, main)
    recount = Recount(study, replies, main, paired)
    who = Readership(recount)
    marking, readers = who.marking, who.marking or who.everyone
    shown = who.active or who.everyone
    more = {
        reader
        for reader in set(shown).difference(who.crowd)
        for each in replies
        if each.part
        and (reader in each.marks) != (bool(marking) and each.marks.keys() >= {*marking})
    }
    scores = [recount.scores(reader, set(marking)) for reader in readers]

    def agreed(part: str = main, readers: list[str] = who.together) -> Row:
        if study.preferences:
            return agreement_on_pairs(who, readers)
        return agreement_on(who, (r for r in replies if r.part == part), readers=readers, part=part)

    def reading(reader: str, marked_by: set[str]) -> Row:
        found = recount.reading(recount.scores(reader, marked_by))
        scored = {id: each for id, each in found["questions"].items() if each["conditions"]}
        return {**found, "questions": scored} if who.crowd else found

    overall = agreed()
    liked = preference(who, who.measure, overall, stated["preference"]) if who.paired else None
    read = [among(each.marks, marking) for each in replies if each.part]
    mains = [len(among(each.marks, marking)) for each in who.main.values()]
    asked: Any = ((each.ask.item, among(each.marks, marking)) for each in who.main.values())
    basis = basis_of(sum(0 < n == len(marking) for n in mains), sum(map(bool, mains)))
    if study.preferences:
        verdicts = (
            {r: study.verdict_of(who.given[r].get(row))[0] for r in marking}
            for row in study.read_pairs
        )
        read = [{r: v for r, v in each.items() if v} for each in verdicts]
        basis = liked["basis"] if liked else basis
        asked = [(study.attempts[row[0]].item, each) for row, each in zip(study.read_pairs, read)]
    if who.each_check is not None:
        asked = [
            (study.attempts[pk].item, among(m, marking)) for (pk, _), m in who.each_check.items()
        ]
        name = who.measure["criterion"]
        read = [
            {r: str(who.answer(r, each.ask.pk, name) or mark) for r, mark in marks.items()}
            for each, marks in zip((each for each in replies if each.part), read)
        ]
    places = ((q, {r: overall["marks"].index(m) for r, m in each.items()}) for q, each in asked)
    among_others = peers(places, marking, overall["weights"])
    figures = {
        "basis": basis,
        "rubric": main,
        "paired": paired,
        "agreement": overall,
        "other_agreement": {part: agreed(part) for part in parts if part != main},
        "second_reading": second_reading(read, marking),
        "readings": {r: reading(r, set(marking)) for r in shown},
        "own_rows": {reader: reading(reader, set()) for reader in more},
        # Each reading is accounted for above, with what takes random draws.
        "span": span([stated["readings"][reader] for reader in readers]),
        "envelope": recount.envelope(scores, recount.ends(scores)),
        "both_readers": recount.came_apart(scores),
        "misses": misses(recount, who.active, marking),
        **ask_figures(study, replies),
        **history_figures(study),
    }
    if study.manifest["format"] == 1:
        return figures
    figures["headline"] = headline(who, scores)
    del scores, read, mains  # to leave room for the figures by model
    return {
        **figures,
        **{"calls": who.calls, "apart": who.apart, "peers": among_others},
        "with_judges": agreed(main, who.everyone) if {*who.apart} & {*who.active} else None,
        "average": recount.figures(average_scores(who)) if who.calls == "average" else None,
        **round_figures(study),
        "rounds": rounds_read(who),
        **criteria_figures(who, overall),
        **model_figures(who),
        **judge_figures(who),
        "bench": bench_figures(study),
        "preference": liked,
        "pool": pool_figures(who, agreed(main, who.members), stated["pool"] or {}, among_others)
        if who.members
        else None,
    }


def brief(value: Any) -> str:
    if isinstance(value, (dict, list)):
        return f"{len(value):,} long"
    if value is ABSENT:
        return "absent"
    return f"{value:.8g}" if isinstance(value, float) else compact(value)[:200]


def misstated(path: str, want: Any, got: Any, reveal: bool = True) -> str:
    if ABSENT in (want, got):
        return f"the figure {path} is {'missing' if got is ABSENT else 'not one that is known'}"
    values = f": it is {brief(got)}, and they give {brief(want)}" if reveal else ""
    return f"the figure {path} does not follow from the records{values}"


def is_outdated(study: Evidence, path: str, got: Any) -> bool:
    """Whether a later release explains a difference. None does to the export's own verifier."""
    source, manifest = study.source, study.manifest
    if not source.afresh and source.script == manifest["files"].get("verify.py"):
        return False
    if got is ABSENT and since(manifest, "added", path):
        return True
    return since(manifest, "recorded", path) or has_changed(study, path)


def not_checked(study: Evidence | Exhibits, what: str) -> str:
    return f"{what}, not checked: made by {study.manifest['blindmark']}"


def check_figures(study: Evidence, found: Faults) -> str:
    source = study.source
    results = study.results
    if source.afresh:
        source.afresh(study, found)
    # With a fault found, this second opinion would only name it again.
    for path, want, got in () if found.failures else differences(recomputed(study), results):
        if source.afresh and want is ABSENT:
            continue
        if is_outdated(study, path, got):
            left_out: str | None = not_checked(study, "figures that are new or have a new method")
        elif want is UNWORKED:
            left_out = f"{path.rpartition('.')[2]}, where only blindmark can work it out"
        else:
            left_out = left_out_as(path) if want is ABSENT else None
        if source.afresh and left_out:
            continue
        if left_out:
            found.skip(left_out)
        else:
            found.fail(misstated(path, want, got, source.reveal))
    if source.afresh and found.left_out:
        return (
            "every figure whose method is unchanged worked out afresh. For that version's own "
            "methods, read and run the verify.py that the export carries"
        )
    if source.afresh:
        return "every result worked out afresh, and those that take no random draws twice over"
    return "every figure recomputed, but for prose and those that take random draws"
