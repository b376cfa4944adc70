"""The Human Evaluation Datasheet (HEDS 3.0), answered as far as a study's record allows."""

from collections.abc import Iterator, Mapping

import pandas as pd

from blindmark import __version__
from blindmark.analyses.agreement import chance_corrected
from blindmark.analyses.blinding import on_blinding
from blindmark.report.document import Paragraph, Section, decimal, percent, section
from blindmark.report.wording import sentence
from blindmark.results.datasheet_questions import CRITERION, ETHICS, PARTS
from blindmark.results.methods import coefficients, on_inference, on_the_plan, scope
from blindmark.results.view import Results
from blindmark.rubric.criterion import MOST_KEYED, Criterion
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.several import Several
from blindmark.stats.agreement import Agreement
from blindmark.stats.figures import AVERAGE
from blindmark.study.settings import Study
from blindmark.text import capital, count, some

# A question's number, and a sentence of its answer.
Answers = Iterator[tuple[str, str]]
OPEN = "Open: for the authors to answer."
_ABOUT = (
    "The questions are those of the Human Evaluation Datasheet, HEDS 3.0 (Anya Belz and Craig "
    "Thomson, 2024, arXiv:2412.07940), under their numbers there and in other words. The answers "
    "are from the study's record. Where that cannot tell, or tells only part, the question is open."
)


def datasheet(study: Study, frame: pd.DataFrame, results: Results) -> list[Section]:
    answers = [*_sample(study, frame, results), *_readers(results), *_design(study, results)]
    parts = [(title, questions, answers) for title, questions in PARTS.items()]
    for part in frame["part"].cat.categories:
        rubric = study.rubric_of(part)
        for each in rubric.required:
            own = [*_criterion(rubric, each, results), *_agreement(part, each, results)]
            parts.append((f"4. Criterion: {each.title or part}", CRITERION, own))
    parts.append(("5. Ethics", ETHICS, []))
    sections = [
        section(f"heds-{number}", title, *_asked(questions, own))
        for number, (title, questions, own) in enumerate(parts, 1)
    ]
    return [section("heds", "Human Evaluation Datasheet", _ABOUT), *sections]


def _asked(questions: Mapping[str, str], answers: list[tuple[str, str]]) -> Iterator[Paragraph]:
    for number, question in questions.items():
        said = [text for each, text in answers if each == number and text] or [OPEN]
        yield Paragraph(f"{number} {question}", "lead")
        if known := " ".join(text for text in said if text != OPEN):
            yield Paragraph(known)
        if OPEN in said:
            yield Paragraph(OPEN, "note")


def _sample(study: Study, frame: pd.DataFrame, results: Results) -> Answers:
    yield "1.1.2", f"“{results.title}”, analysed by blindmark {__version__}. {scope(frame)}"
    read = frame[frame["options"] == 0]
    models: dict[int, list[str]] = {}
    for model, n in read.groupby("model", observed=True).size().items():
        models.setdefault(n, []).append(str(model))
    sizes = (
        f"{n:,} from {'each of ' if own[1:] else ''}{some(own, 20)}" for n, own in models.items()
    )
    yield "3.1.1", f"Answers for readers to mark: {'; '.join(sizes) or 'none'}."
    rows = count(results.second_reading.rows, "row")
    yield "3.1.1", f"They made {rows}, each of {results.asked.arrangement.described}."
    if unread := results.second_reading.unread:
        yield "3.1.1", f"Nobody marked {count(unread, 'row')}, so fewer were evaluated."
        yield "3.1.1", OPEN
    if chosen := len(frame) - len(read):
        yield "3.1.1", f"Another {count(chosen, 'answer')} chose an option, and needed no reader."
    for reader, share in study.sample.items():
        yield "3.1.2", f"{reader} was given a random {percent(share).text} of the rows."
    if study.readers_per_row:
        yield "3.1.2", f"Rows were dealt so that each had {study.readers_per_row:g} readers."
    yield "3.1.2", OPEN


def _readers(results: Results) -> Answers:
    marking = {name: info for name, info in results.readers.items() if info.marks}
    people = {name: info for name, info in marking.items() if not info.model_labelled}
    marks = count(sum(info.marks for info in people.values()), "mark")
    yield "3.2.1", f"{count(len(people), 'person', 'people')}, who gave {marks}."
    for name, info in marking.items():
        if info.model_labelled:
            yield "3.2.1", f"The marks of {name} are model-labelled, by {some(list(info.judges))}."
    if pilots := results.pilots:
        rows = count(sum(each.rows for each in pilots), "row")
        yield "3.2.4", f"{count(len(pilots), 'pilot round')} used {rows}, which are in no result."
    yield "3.2.4", OPEN
    if tested := [(name, test) for name, info in marking.items() for test in info.qualifications]:
        yield "3.3.3.1", "A test on planted misses."
        for name, test in tested:
            yield "3.3.3.2", f"{name} took the test on planted misses: {test.outcome}."
    if results.agreement.n:
        yield "3.3.3.1", "Rows were marked more than once, and the marks were compared."
        yield "3.3.3.2", "Agreement is under 4.3.11. No disagreement was adjudicated."
    if weak := [name for name, peer in results.peers.items() if peer.at_chance]:
        yield "3.3.3.2", f"{some(weak)} agreed with the others no better than chance."
    if blinding := [*on_blinding(results)]:
        yield "3.3.3.1", "A check of the blinding."
        yield from (("3.3.3.2", text) for text in blinding)
    yield from (("3.3.3.1", OPEN), ("3.3.3.2", OPEN))


def _design(study: Study, results: Results) -> Answers:
    yield "3.3.1", on_the_plan(results)
    if seal := results.seal:
        yield "3.3.1", f"Its fingerprint is {seal.fingerprint}. A seal is no public registration."
    if results.early_looks:
        yield "3.3.1", "Results were looked at before every reader had handed in."
    yield "3.3.1", OPEN
    if here := [name for name, info in results.readers.items() if info.marks > info.imported]:
        yield "3.3.2", f"Marks by {some(here)} were given on blindmark's sheets."
        seen = ["the rubric", "the question with any key", *(f"“{name}”" for name in study.show)]
        seen.append(results.asked.arrangement.described)
        yield "3.3.4.2", f"A row of a sheet showed {some(seen, 20)}."
        hidden = "model name, condition, screen verdict or other reader's mark"
        yield "3.3.4.2", f"Rows were shuffled for each reader, and showed no {hidden}."
        yield "3.3.4.2", results.asked.arrangement.on_the_shuffle
        yield "3.3.5", "A sheet sets no time limit, and can be left and taken up again."
        yield "3.3.6", "A reader could write a note on any row, or flag it."
    if imported := _imported(results):
        for number in ("3.3.2", "3.3.4.2"):
            yield from ((number, imported), (number, OPEN))
    yield from (("3.3.5", OPEN), ("3.3.6", OPEN))


def _imported(results: Results) -> str:
    names = [name for name, info in results.readers.items() if info.imported]
    unseen = "so the record cannot say what they were shown, or that they were blind"
    return f"Marks by {some(names)} were imported, {unseen}." if names else ""


def _criterion(rubric: Rubric, criterion: Criterion, results: Results) -> Answers:
    put, done, worth = criterion.in_a_datasheet
    options, is_long = criterion.options(), len(criterion.marks) > MOST_KEYED
    names, arranged = criterion.names(), rubric.arrangement
    yield "4.2.2", f"{capital(arranged.judged)}: a reader has {arranged.described} at a time."
    yield "4.2.3", "The answer itself is judged (intrinsic)."
    yield "4.3.1.1", f"“{criterion.title}”." if criterion.title else "It has no name."
    meanings = [f"{each.name}: “{each.help}”" for each in options if each.help]
    yield "4.3.2", "\n".join(meanings) or "There is none, beyond the wording under 4.3.7."
    combined = ", which a reader may combine" if isinstance(criterion, Several) else ""
    yield "4.3.3", f"{len(names)}{combined}."
    yield "4.3.4", f"{names[0]} to {names[-1]}." if is_long else f"{'; '.join(names)}."
    yield "4.3.5", put
    yield "4.3.6", "It does not apply."
    wording = [f"“{text}”" for text in (criterion.prompt, rubric.guidance) if text]
    yield "4.3.7", "\n".join(wording) or "There is none, beyond the options."
    if imported := _imported(results):
        for number in ("4.3.2", "4.3.5", "4.3.7"):
            yield from ((number, f"That is the study's rubric. {imported}"), (number, OPEN))
    yield "4.3.8", done
    yield "4.3.9", f"A row's value is {worth}, and a figure is the mean over rows."
    if results.calls == AVERAGE:
        yield "4.3.9", "A row counts once, at the mean of its readers' values."
    else:
        yield "4.3.9", "It is worked out under each reading, and given as the span between them."
    if criterion == rubric.main:
        yield from (("4.3.10", text) for text in on_inference(results))
    else:
        yield "4.3.10", "Each model's figure has a 95% interval, with questions as the sample."
        yield "4.3.10", OPEN


def _agreement(part: str, criterion: Criterion, results: Results) -> Answers:
    is_first = criterion.name == next(iter(results.criteria), criterion.name)
    found: Agreement | None = results.other_agreement.get(part)
    if part == results.rubric:
        own = results.criteria.get(criterion.name)
        found = own.agreement if own else results.agreement
    if found and found.n:
        name, value, why = chance_corrected(found)
        if own_figure := found.in_place_of_kappa:
            name, value, _ = own_figure
        yield "4.3.11.1", f"By {coefficients(found)}."
        yield (
            "4.3.11.2",
            sentence(
                f"{name} is undefined: {why}"
                if value is None
                else f"{name} is {decimal(value).text}"
            ),
        )
        if not own_figure:
            rows = count(found.n, found.noun("row"))
            yield (
                "4.3.11.2",
                f"Readers agreed on {found.agreed:,} of the {rows} marked twice or more.",
            )
    else:
        yield from ((f"4.3.11.{n}", "It was not measured: no row was marked twice.") for n in "12")
    stints = [each for round in results.rounds for each in round.readers.values() if each.repeats]
    if stints and is_first and part == results.rubric:
        repeats = sum(each.repeats for each in stints)
        same = sum(each.repeats * (each.agreement or 0) for each in stints) / repeats
        yield "4.3.12.1", "Rows that a reader had marked were mixed into their later sheets."
        yield "4.3.12.2", f"{percent(same).text} of {count(repeats, 'repeat')} got the same mark."
    else:
        yield from ((f"4.3.12.{n}", "It was not measured.") for n in "12")
