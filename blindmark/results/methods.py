"""The methods paragraph, written from a study's records. It claims only what those show."""

from collections.abc import Iterator

import pandas as pd

from blindmark import __version__
from blindmark.analyses.bench import tuning_in_words
from blindmark.analyses.blinding import on_blinding
from blindmark.analyses.criteria import CriterionResult, titled
from blindmark.analyses.grades import PreferenceResult
from blindmark.analyses.models.versus import UNTESTED
from blindmark.analyses.readers import reader_name
from blindmark.db.attempts import conditions_asked_here
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.report.document import Grid, Section, section, table
from blindmark.results.findings import over_pairs
from blindmark.results.view import Results
from blindmark.stats.agreement import Agreement
from blindmark.stats.overlap import HighlightAgreement
from blindmark.study.conditions import instruction_of
from blindmark.study.settings import Study
from blindmark.text import capital, count, some


def methods(frame: pd.DataFrame, results: Results) -> Section:
    sentences = [
        scope(frame),
        *_on_reading(results),
        *_on_inference(results),
        *_on_judges(results),
        *on_blinding(results),
        _on_the_plan(results),
    ]
    closing = f"The analysis is by blindmark {__version__}, with seed {results.seed}."
    return section("methods", "Methods", " ".join([*sentences, closing]))


def _on_reading(results: Results) -> Iterator[str]:
    if any(each.readable is not None for each in results.conditions.values()):
        yield "A choice was scored only where the reply committed to exactly one option."
    if results.asks["not_collected"]:
        yield "Asks that got no answer are in no denominator."
    marking = {name: info for name, info in results.readers.items() if info.marks}
    if not marking:
        return
    names = some([reader_name(results, reader) for reader in marking])
    who = f"reader{'s' if len(marking) > 1 else ''} {names}"
    kinds = [f"“{name}” ({_kind(each)})" for name, each in titled(results).items()]
    on = f", on {some(kinds, 10)}" if kinds else ""
    if preference := results.preference:
        yield f"{count(preference.pairs, 'pair')} of answers were set side by side for {who}{on}."
    else:
        yield f"Open answers were marked by {who}{on}."
    if witnessed := [name for name, info in marking.items() if not info.imported]:
        yield (
            f"The marks of {some(witnessed)} were given on shuffled sheets that showed no model "
            "name, condition, screen verdict or other reader's mark."
        )
        yield from (
            ["The sides of each pair were shuffled for each of them."] if preference else []
        )
    if imported := [name for name, info in marking.items() if info.imported]:
        yield f"Marks by {some(imported)} were imported, so their blindness was not witnessed."
    if results.early_looks:
        yield "Results were looked at before every reader had handed in."
    if pending := results.second_reading.pending:
        noun = "pair" if preference else "answer"
        yield f"The second read is pending for {count(pending, noun)}."
    if (pool := results.pool) and pool.rows:
        yield (
            f"The rows were shared among {len(pool.members)} readers, and no disagreement was "
            "adjudicated: figures are given with every dispute settled down, and with every one "
            "settled up."
        )
        yield from (
            ["Agreement was measured by Krippendorff's alpha."] if pool.alpha is not None else []
        )
        if any(each.p is not None for each in pool.readers.values()):
            yield (
                "Each reader's leniency is their score less their partners', by question, with a "
                "sign-flip test and Holm's correction."
            )
    elif (agreement := results.agreement).n:
        yield (
            "No disagreement was adjudicated: each figure was computed under each reader's marks, "
            "and is given as the span between them."
        )
        criteria = titled(results)
        ways = {name: _coefficients(each.agreement) for name, each in criteria.items()}
        if len(set(ways.values())) > 1:
            each = "; ".join(f"for “{name}” by {way}" for name, way in ways.items())
            yield f"Agreement was measured {each}."
        else:
            way = next(iter(ways.values()), None) or _coefficients(agreement)
            yield f"Agreement was measured by {way}."
    if results.pilots:
        rows = count(sum(each.rows for each in results.pilots), "row")
        yield f"{count(len(results.pilots), 'pilot round')} used {rows}, which are in no result."


def _kind(criterion: CriterionResult | PreferenceResult) -> str:
    if isinstance(criterion, PreferenceResult):
        graded = criterion.agreement.weights
        return "a graded preference, with a win of any grade as one" if graded else "a preference"
    if criterion.kind == "scale" and criterion.measure:
        return "a scale from {:g} to {:g}".format(*criterion.measure.ends)
    if criterion.kind == "checklist":
        return (
            "each row's own checklist, scored as the points met over the points above 0, "
            "with only the mean clipped at 0"
        )
    if criterion.kind == "highlights":
        return "highlighted text, whose weights were summed for each response"
    return count(len(criterion.ticks), "tick") if criterion.ticks else "a choice"


def _coefficients(agreement: Agreement) -> str:
    """Only the coefficients that have a value."""
    if isinstance(agreement, HighlightAgreement):
        return "F1 over the characters highlighted"
    kappa = "Cohen's kappa" + (f" with {agreement.weights} weights" if agreement.weights else "")
    defined = sum(pair.kappa is not None for pair in agreement.pairs)
    if len(agreement.readers) > 2:
        every = defined == len(agreement.pairs)
        kappa += (
            " for each pair of readers" if every else f" for {count(defined, 'pair')} of readers"
        )
    measures = [kappa] if defined else []
    if len(agreement.readers) > 2 and agreement.fleiss is not None:
        measures.append("Fleiss' kappa")
    elif len(agreement.readers) > 2 and agreement.alpha is not None:
        measures.append("Krippendorff's alpha")
    return ", and ".join(measures) or "the share of rows agreed on"


def _on_inference(results: Results) -> Iterator[str]:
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
    readings = results.preference.readings.values() if results.preference else ()
    if any(at.strength is not None for each in readings for at in each.models.values()):
        yield "Strengths are those of the Bradley-Terry model, with a tie as half a win."
    if any(each.position and each.position.p is not None for each in readings):
        yield "A lean to one side was tested for each reader, by a sign-flip test over questions."
    if (
        tested := sum(each.call != UNTESTED for each in results.versus.pairs)
        if results.versus
        else 0
    ):
        holm = f", with Holm's correction over {tested:,} comparisons" if tested > 1 else ""
        yield (
            f"Models were compared on the questions that they share by a sign-flip test{holm}, and "
            "a difference is claimed only where it holds under every reading."
        )
    cells = results.by_model.cells if results.by_model else []
    if any(each.interval for each in (*cells, *criteria)) or results.agreement.interval:
        yield (
            "95% intervals are from a smoothed Bayesian bootstrap of the questions, with "
            f"{results.agreement.resamples:,} draws."
        )


def _on_the_plan(results: Results) -> str:
    if results.seal is None:
        return "The plan was not sealed."
    when = "before" if results.seal.before_first_response else "after"
    amended = (
        f", and amended {count(len(results.amendments), 'time')}" if results.amendments else ""
    )
    return f"The plan was sealed {when} the first response{amended}."


def _on_judges(results: Results) -> Iterator[str]:
    """Sentences for the methods paragraph."""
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
    return table("design", "", columns, rows, note) if rows else None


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
