"""The methods, written from a study's records. They claim only what those show."""

from collections.abc import Iterator

import pandas as pd

from blindmark import __version__
from blindmark.analyses.agreement import chance_corrected
from blindmark.analyses.bench import tuning_in_words
from blindmark.analyses.blinding import on_blinding
from blindmark.analyses.criteria import titled
from blindmark.analyses.models.versus import DIFFERENT_READERS, UNTESTED
from blindmark.analyses.preference_tables import on_pairs
from blindmark.analyses.readers import reader_name
from blindmark.db.attempts import conditions_asked_here
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.report.document import Grid, Section, section, table
from blindmark.results.findings import over_pairs
from blindmark.results.view import Results
from blindmark.stats.agreement import Agreement
from blindmark.stats.figures import AVERAGE
from blindmark.study.conditions import instruction_of
from blindmark.study.settings import Study
from blindmark.text import capital, count, some

_FAILURES = {"cut_off": "cut off", "empty": "blank", "refused": "stopped by a filter"}


def methods(store: Store, frame: pd.DataFrame, results: Results) -> Section:
    closing = f"The analysis is by blindmark {__version__}, with seed {results.seed}."
    paragraphs = (
        [scope(frame), *_on_asks(store, results), *_on_reading(results), *on_blinding(results)],
        [*_on_whose_marks(results), *_on_agreement(results)],
        [*on_inference(results), *_on_judges(results), on_the_plan(results), closing],
    )
    return section("methods", "Methods", *map(" ".join, paragraphs))


def _on_asks(store: Store, results: Results) -> Iterator[str]:
    """Which asks count."""
    if not results.asks["answered"]:
        return
    kept = [words for name, words in _FAILURES.items() if name not in store.left_out]
    if kept:
        yield f"Any reply that was {_either(kept)} counted as the model's answer."
    if dropped := [words for words in _FAILURES.values() if words not in kept]:
        yield f"Any reply that was {_either(dropped)} was left out."
    if any(each.readable is not None for each in results.conditions.values()):
        fate = "counted as not right where models are ranked, and was otherwise left out"
        fate = "was left out" if "unreadable" in store.left_out else fate
        yield f"A choice that did not commit to exactly one option {fate}."
    if results.asks["not_collected"]:
        yield "Asks that got no answer to score are in no denominator."


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _on_reading(results: Results) -> Iterator[str]:
    marking = {name: info for name, info in results.readers.items() if info.marks}
    if not marking:
        return
    names = some([reader_name(results, reader) for reader in marking])
    who = f"reader{'s' if len(marking) > 1 else ''} {names}"
    kinds = [f"“{name}” ({each.described})" for name, each in results.asked.named.items()]
    on = f", on {some(kinds, 10)}" if kinds else ""
    arranged, second = results.asked.arrangement, results.second_reading
    yield arranged.read.format(rows=count(second.rows, arranged.noun), readers=who) + f"{on}."
    if witnessed := [name for name, info in marking.items() if not info.imported]:
        yield (
            f"The marks of {some(witnessed)} were given on shuffled sheets that showed no model "
            "name, condition, screen verdict or other reader's mark."
        )
        yield from filter(None, [arranged.on_the_shuffle])
    if imported := [name for name, info in marking.items() if info.imported]:
        yield f"Marks by {some(imported)} were imported, so their blindness was not witnessed."
    if results.early_looks:
        yield "Results were looked at before every reader had handed in."
    if second.pending:
        yield f"The second read is pending for {count(second.pending, arranged.noun)}."
    if reused := sum(info.reused for info in marking.values()):
        yield f"On rows that an earlier round had too, {count(reused, 'mark')} were used again."
    if results.pilots:
        rows = count(sum(each.rows for each in results.pilots), "row")
        yield f"{count(len(results.pilots), 'pilot round')} used {rows}, which are in no result."


def _on_whose_marks(results: Results) -> Iterator[str]:
    """What leads where a row has several marks, and who is no part of it."""
    marking = [r for r, info in results.readers.items() if info.marks and r not in results.apart]
    judges = [reader for reader in marking if results.readers[reader].model_labelled]
    if marking[1:]:
        opening = "No disagreement was adjudicated"
        if pool := results.pool:
            opening = f"The rows were shared among {len(pool.members)} readers, and n{opening[1:]}"
        bounds = "with every dispute settled down, and with every one settled up"
        if results.calls == AVERAGE:
            yield (
                f"{opening}. Figures and comparisons rest on the readers' average, in which every "
                "marked row counts once, at the mean of its marks."
            )
            if judges and len(judges) < len(marking):
                yield f"The model-labelled marks of {some(judges)} are no part of that average."
            if pool and results.second_reading.read_again:
                yield f"As bounds, figures are also given {bounds}."
        elif pool:
            yield f"{opening}: on the rows read twice, figures are given {bounds}."
        else:
            yield (
                f"{opening}: each figure was computed under each reader's marks, on the rows that "
                "all of them marked, and is given as the span between them."
            )
    if apart := [reader for reader in results.apart if results.readers[reader].marks]:
        yield (
            f"The model-labelled marks of {some(apart)} stand apart: they are in no average, span "
            "or agreement of the people's."
        )


def _on_agreement(results: Results) -> Iterator[str]:
    if not results.second_reading.read_again:
        return
    pool, criteria = results.pool, titled(results)
    ways = {name: coefficients(each.agreement) for name, each in criteria.items()}
    if len(set(ways.values())) > 1:
        each = "; ".join(f"for “{name}” by {way}" for name, way in ways.items())
        yield f"Agreement was measured {each}."
    else:
        way = next(iter(ways.values()), None) or coefficients(results.agreement)
        if pool and pool.alpha is not None and "alpha" not in way:
            way += ", and Krippendorff's alpha"
        yield f"Agreement was measured by {way}."
    if pool and any(each.p is not None for each in pool.readers.values()):
        yield (
            "Each reader's leniency is their score less their partners', by question, with a "
            "sign-flip test and Holm's correction."
        )


def coefficients(agreement: Agreement) -> str:
    """Only the coefficients that have a value."""
    if own := agreement.in_place_of_kappa:
        return f"{own[0]} over {own[2]}"
    kappa = "Cohen's kappa" + (f" with {agreement.weights} weights" if agreement.weights else "")
    defined = sum(pair.kappa is not None for pair in agreement.pairs)
    if len(agreement.readers) > 2:
        every = defined == len(agreement.pairs)
        kappa += (
            " for each pair of readers" if every else f" for {count(defined, 'pair')} of readers"
        )
    measures = [kappa] if defined else []
    name, value, _ = chance_corrected(agreement)
    if len(agreement.readers) > 2 and value is not None:
        measures.append(name)
    return ", and ".join(measures) or "the share of rows agreed on"


def on_inference(results: Results) -> Iterator[str]:
    paired, criteria = results.paired, results.figures.values()
    gaps = [gap for each in criteria if titled(results) for gap in each.gaps.values()]
    if paired and (over_pairs(results) or any(gap.p is not None for gap in gaps)):
        pooled = over_pairs(results)
        pairs = count(pooled["pairs"][0], "pair") if pooled else "pairs"
        yield (
            f"{paired.first} was compared with {paired.second} over {pairs} of answers that share "
            "a model, question and repetition. With the question as the unit, the gap was tested "
            "by an exact sign test, ties dropped, and by a sign-flip test of its mean, both "
            "two-sided."
        )
    yield from on_pairs(results)
    yield from _on_models(results)
    if results.every:
        yield (
            "The chance that several tries at a question are all right is pass^k (Yao and others "
            "2024)."
        )
    cells = results.by_model.cells if results.by_model else []
    if any(each.interval for each in (*cells, *criteria)) or results.agreement.interval:
        yield (
            "95% intervals take questions as the sample, by a smoothed Bayesian bootstrap with up "
            f"to {results.agreement.resamples:,} draws."
        )


def _on_models(results: Results) -> Iterator[str]:
    versus = results.versus
    if not (versus and (tested := [each for each in versus.pairs if each.call != UNTESTED])):
        return
    on = versus.measure.compared_on
    if any(each.baseline for each in tested):
        on += ", or else against the baseline that both met"
    text = f"Models were compared on {on}, by a sign-flip test over questions"
    if tested[1:]:
        text += f", with Holm's correction over {len(tested):,} comparisons"
    if versus.calls != AVERAGE and len(versus.readings) - len(versus.apart) > 1:
        text += ", and a difference is claimed only where it holds under every reading"
    yield f"{text}."
    if versus.calls == AVERAGE and any(m.average and m.average.other_readers for m in tested):
        yield (
            "That test speaks of these readers. The interval for other readers takes both readers "
            "and questions as samples (Obuchowski and Rockette 1995; Hillis 2007)."
        )
    if any(each.call == DIFFERENT_READERS for each in tested):
        yield "No difference is claimed where the readers' strictness could not be told from it."


def on_the_plan(results: Results) -> str:
    if results.seal is None:
        return "The plan was not sealed."
    when = "before" if results.seal.before_first_response else "after"
    amended = (
        f", and amended {count(len(results.amendments), 'time')}" if results.amendments else ""
    )
    return f"The plan was sealed {when} the first response{amended}."


def _on_judges(results: Results) -> Iterator[str]:
    for person, each in results.assisted.items():
        if each.weight is not None:
            declared = results.readers[person].imported
            drawn = "declared to be random" if declared else "drawn at random by blindmark"
            yield (
                f"The {each.measure.phrase} under {person}'s marks was estimated for all "
                f"{count(each.labelled + each.unlabelled, 'answer')} by prediction-powered "
                "inference (PPI++; Angelopoulos, Duchi and Zrnic 2023), from their marks on a "
                f"sample of {each.labelled:,}, {drawn}, and the model-labelled marks of "
                f"{each.judge}, with a normal interval clustered by question."
            )
    for judge, tuning in results.bench.versions.items() if results.bench else ():
        if tuning.tried[1:]:
            yield tuning_in_words(judge, tuning)
    for judge, found in results.substitution.items():
        if found.people:
            yield (
                f"Whether {judge} can stand in for a person was judged by the alternative "
                "annotator test (Calderon, Reichart and Dror 2025), with a margin of "
                f"{found.epsilon:g}, errors clustered by question, and a constant judge as a guard."
            )


def design(store: Store, frame: pd.DataFrame, results: Results) -> Section:
    parts = frame["part"].cat.categories.tolist()
    sealed = sum(each.sealed for each in results.items.values())
    text = scope(frame) + (
        f" The wording of {count(sealed, 'question')} is sealed." if sealed else ""
    )
    rubrics = (grid for part in parts for grid in _rubric(store.study, part))
    if show := store.study.show:
        text += f" With each answer, readers saw {some([f'“{name}”' for name in show])}."
    return section("design", "The design", text, _conditions(store, frame, results), *rubrics)


def scope(frame: pd.DataFrame) -> str:
    questions, models, conditions = (
        count(frame[column].nunique(), noun)
        for column, noun in (("item", "question"), ("model", "model"), ("condition", "condition"))
    )
    answers = count(len(frame), "answer")
    return f"This study has {answers} to {questions}, from {models} in {conditions}."


def _conditions(store: Store, frame: pd.DataFrame, results: Results) -> Grid | None:
    """An instruction is quoted only where blindmark did all the asking, and so knows it."""
    instructed, withhold = conditions_asked_here(store), secrets_of(store).withhold
    rows = []
    for name in (*results.conditions, *(n for n in results.not_run if n not in results.conditions)):
        defined, shown = store.study.conditions.get(name), frame[frame["condition"] == name]
        seen = "The leading question" if defined and defined.leading else "The question"
        options = sorted(set(shown["options"].unique().tolist()) - {0})
        if shown.empty:
            seen = "Registered, and not run" if name in results.not_run else "Nothing was answered"
        elif options:
            sizes = " to ".join(dict.fromkeys(map(str, (options[0], options[-1]))))
            offered = shown["myth_offered"]
            myth = (
                ", the myth among them"
                if offered.all()
                else (", none the myth" if not offered.any() else "")
            )
            seen += f" and {sizes} options{myth}"
        else:
            seen += ", with no options"
        if defined and name in instructed:
            seen += "".join(
                f"\n{label}: “{withhold(text)}”"
                for label, text in (("System", defined.system), ("Then", instruction_of(defined)))
                if text
            )
        rows.append([name, seen, shown["item"].nunique(), len(shown)])
    columns = ["Condition", "What the model was given", "Questions", "Answers"]
    note = "Instructions are quoted from the study file as it now stands." if instructed else ""
    return table("design", "The conditions", columns, rows, note) if rows else None


def _rubric(study: Study, part: str) -> Iterator[Grid]:
    rubric = study.rubric_of(part)
    for number, criterion in enumerate(rubric.required, 1):
        options = criterion.options()
        scored = any(mark.correct for mark in options)
        rows = (
            [
                mark.name,
                mark.help or None,
                ("right" if mark.correct else "wrong") if scored else None,
            ]
            for mark in options
        )
        title = f"Criterion {number}: {criterion.name}" if criterion.title else f"The {part} rubric"
        note = " ".join(filter(None, [criterion.prompt, rubric.guidance if number == 1 else ""]))
        columns = [capital(criterion.noun), "Meaning", "Counts as"]
        yield table(f"rubric-{part}-{number}", title, columns, rows, note).trimmed()
