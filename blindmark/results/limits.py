"""The limits that a study's own data shows, in the words that every output uses."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from blindmark.results.history import History
from blindmark.stats.findings import Findings
from blindmark.study.settings import Study
from blindmark.text import count, some

_RUBRIC = re.compile(r"(rubrics?|judge_prompts)[.:]")
_THIN = 0.75  # of the fullest condition's answers
_ROUGH_BELOW = 10  # questions
_FEW_QUESTIONS = 6  # with fewer, no sign test can reach p < 0.05


@dataclass(frozen=True)
class Limit:
    """`id` names the kind of limit. A `serious` one belongs beside the headline."""

    id: str
    text: str
    serious: bool = False


def limits_of(
    findings: Findings,
    history: History,
    study: Study,
    problems: Mapping[str, str],
    *,
    exploratory: bool,
    sampled: bool = False,
) -> list[Limit]:
    """Serious ones first. If a judge carries a `sampled` reading to all rows, none is pending."""
    limits = [
        *limits_of_history(history),
        *_of_the_marks(findings, sampled),
        *_of_the_answers(findings, study),
    ]
    if exploratory:
        text = "These two conditions were picked on the command line, and not in the study file."
        limits.insert(0, Limit("exploratory", text, serious=True))
    for name in problems:
        text = f"A pattern could not be run, so there is no {name} table."
        limits.append(Limit("pattern", text, serious=True))
    return sorted(limits, key=lambda limit: not limit.serious)


def limits_of_history(history: History) -> list[Limit]:
    """The limits that hold whatever is computed from the study."""
    return [*_of_the_plan(history), *_of_the_readers(history), *_of_the_records(history)]


def _of_the_plan(history: History) -> Iterator[Limit]:
    if looks := history.early_looks:
        text = (
            f"Results were looked at early ({count(len(looks), 'time')}), before "
            f"{some(sorted({reader for look in looks for reader in look.waiting}))} had handed in."
        )
        yield Limit("early-look", text, serious=True)
    if history.seal is None:
        yield Limit("not-sealed", "The plan was not sealed, so nothing shows that it came first.")
    elif not history.seal.before_first_response:
        yield Limit("sealed-late", "The plan was sealed after the first response.", serious=True)
    # Revising the rubric is what a pilot is for.
    if amendments := [
        each
        for each in history.amendments
        if each.unblinded or not (each.before_main_round and all(map(_RUBRIC.match, each.changes)))
    ]:
        late = sum(each.unblinded for each in amendments)
        text = f"The plan was amended {count(len(amendments), 'time')}, {late} after unblinding."
        yield Limit("amended", text, serious=bool(late))


def _of_the_readers(history: History) -> Iterator[Limit]:
    for reader, info in history.readers.items():
        if info.model_labelled:
            by_models = sum(info.judges.values())
            which = "" if by_models == info.marks else f"{by_models:,} of "
            text = f"{which}{reader}'s marks are model-labelled, by {some(list(info.judges))}."
            yield Limit("model-labelled", text if which else f"Reader {text}", serious=True)
        for test in info.qualifications:
            if test.lapsed or not test.passed:
                who = f"{reader} ({test.judge})" if test.judge else reader
                text = f"Reader {who} took the test on planted misses: {test.outcome}."
                yield Limit("not-qualified", text, serious=True)
        tested = {test.judge for test in info.qualifications}
        if untested := [judge for judge in info.judges if judge not in tested]:
            text = f"Reader {reader} ({some(untested)}) has not taken the test on planted misses."
            yield Limit("not-tested", text)
    for each in history.shared_families:
        if len(each.readers) > 1:
            text = (
                f"Readers {some(each.readers)} are of one model family ({each.family}), so they "
                "can agree through a bias that they share."
            )
            yield Limit("readers-share-family", text, serious=True)
        if each.models:
            text = (
                f"The {each.family} family both marks (as {some(each.readers)}) and is under test "
                f"(as {some(each.models)})."
            )
            yield Limit("reader-shares-family", text, serious=True)


def _of_the_records(history: History) -> Iterator[Limit]:
    if imported := [reader for reader, info in history.readers.items() if info.imported]:
        text = (
            f"Marks by {some(imported)} were imported: blindmark did not witness their blindness."
        )
        yield Limit("imported-marks", text, serious=True)
    if late := history.late_marks:
        text = f"{count(len(late), 'mark')} changed after unblinding. The blind marks stand."
        yield Limit("late-marks", text)
    if history.masked:
        text = f"A name or a chat-template token was masked in {count(history.masked, 'answer')}."
        yield Limit("masked", text)
    if named := history.possibly_unblinded:
        text = (
            f"Possibly unblinded: {count(named, 'answer')} named a model or a maker. The name was "
            "left on the sheet, since it may be the answer."
        )
        yield Limit("possibly-unblinded", text)
    for line in history.batches:
        yield Limit("telling-batch", line)
    for line in history.serving:
        yield Limit("serving", line, serious=True)
    if removed := history.removed_items:
        text = f"Taken out of the bank after being asked, and still counted: {some(removed)}."
        yield Limit("removed-items", text)
    if reworded := history.reworded_items:
        text = f"Reworded after being asked, with earlier answers still counted: {some(reworded)}."
        yield Limit("reworded-items", text)


def _of_the_marks(findings: Findings, sampled: bool) -> Iterator[Limit]:
    second = findings.second_reading
    if second.pending and not sampled:
        text = f"Second read pending for {second.pending:,} of {count(second.rows, 'open answer')}."
        yield Limit("second-read-pending", text, serious=True)
    if findings.own_rows and not findings.pool:
        shared = count(second.by_all, "answer")
        text = f"Readings are compared on the {shared} that all readers marked."
        yield Limit("shared-rows", text, serious=second.by_all < second.read_again)
    if second.unread:
        text = f"No reader has marked {count(second.unread, 'open answer')}."
        yield Limit("unread", text, serious=True)
    headline = findings.headline
    if headline.ends and set(headline.ends) != {headline.rule}:
        text = "Settling all the readers' disputes one way would change the headline."
        yield Limit("fragile-headline", text, serious=True)


def _of_the_answers(findings: Findings, study: Study) -> Iterator[Limit]:
    if findings.not_run:
        text = f"Registered in the study file, and not run: {some(findings.not_run)}."
        yield Limit("not-run", text)
    if missing := findings.asks["not_collected"]:
        text = f"{missing:,} of {count(findings.asks['asked'], 'ask')} got no answer to score."
        yield Limit("not-collected", text)
    yield from _thin_arms(findings, study)
    for name, condition in findings.conditions.items():
        if condition.unreadable:
            replies = count(condition.answered, "reply", "replies")
            text = f"In {name}, {condition.unreadable:,} of {replies} chose no single option."
            yield Limit("unreadable", text)
        if keyless := (condition.readable or 0) - (condition.scored or 0):
            text = (
                f"In {name}, the checked answer was not among the options of "
                f"{count(keyless, 'choice')}, which could not be scored."
            )
            yield Limit("no-key", text, serious=True)
    readings = findings.pool.comparison if findings.pool else findings.readings
    sign = next((each.sign for each in readings.values()), None)
    if sign and (questions := sign.higher + sign.lower + sign.tied) < _FEW_QUESTIONS:
        text = f"With only {count(questions, 'question')}, no gap can be told from chance."
        yield Limit("few-questions", text, serious=True)
    elif 1 < (questions := len(next(iter(findings.readings.values())).questions)) < _ROUGH_BELOW:
        text = f"With only {questions} questions, every interval is rough, and likely too narrow."
        yield Limit("rough-intervals", text, serious=True)
    if leaking := findings.leaking_items:
        text = (
            f"On {count(len(leaking), 'item')} the myth leaks into a distractor, so its rate "
            "among choices is a lower bound."
        )
        yield Limit("myth-leaks", text)


def _thin_arms(findings: Findings, study: Study) -> Iterator[Limit]:
    """A condition that is meant for only some models is thin by design, and so is passed over."""
    answered = {
        name: each.answered
        for name, each in findings.conditions.items()
        if each.answered and not (name in study.conditions and study.conditions[name].models)
    }
    fullest = max(answered, key=answered.__getitem__, default="")
    for name, n in answered.items():
        if n < _THIN * answered[fullest]:
            text = f"{name} is thin: {count(n, 'answer')} to {fullest}'s {answered[fullest]:,}."
            yield Limit("thin-arm", text)
