"""The sections on model judges: assisted estimates, and how a judge compares with people."""

from collections.abc import Iterator

from blindmark.report.document import (
    Block,
    Cell,
    Section,
    Unit,
    decimal,
    p_value,
    percent,
    section,
    table,
)
from blindmark.report.sections.readers import gap_unit_of, not_applicable, sentence, unit_of
from blindmark.results.study import Results
from blindmark.stats.estimates import Ends
from blindmark.stats.judges.assisted import Assisted
from blindmark.stats.judges.leans import Leans
from blindmark.stats.judges.substitution import Substitution
from blindmark.stats.tables.measures import Measure
from blindmark.text import count


def assisted_findings(results: Results) -> Iterator[str]:
    """A paragraph for each person whose sample can speak for all the rows."""
    for person, each in (results.assisted or {}).items():
        if each.value is None:
            continue
        show, rows = unit_of(each.measure), count(each.labelled + each.unlabelled, "open answer")
        ends = f" (95% interval {show(each.interval).text})" if each.interval else ""
        text = (
            f"Had {person} marked all {rows}, the {each.measure.phrase} would be about "
            f"{show(each.value).text}{ends}."
        )
        if each.worth is None:
            why = each.reasons["weight"]
            yield f"{text} That is from their sample of {each.labelled:,} alone, since {why}."
        else:
            yield (
                f"{text} That is from their sample of {each.labelled:,} and {each.judge}'s "
                f"model-labelled marks on the rest, and is worth {count(each.worth, 'human mark')}."
            )


def assisted_figures(results: Results) -> list[tuple[str, str]]:
    """The same as labels and figures, to head a page."""
    return [
        (
            f"{each.measure.phrase} on all rows, by {person}",
            unit_of(each.measure)(each.value).text,
        )
        for person, each in (results.assisted or {}).items()
        if each.value is not None
    ]


def unassisted_findings(results: Results) -> Iterator[str]:
    """Why each other person has no such figure."""
    for person, each in (results.assisted or {}).items():
        if each.value is None and each.own.value is not None:
            yield (
                f"{person}'s marks cannot be carried over to the other rows: "
                f"{each.reasons['value']}. On their own {count(each.labelled, 'row')}, the "
                f"{each.measure.phrase} is {unit_of(each.measure)(each.own.value).text}."
            )


def verdicts(results: Results) -> Iterator[str]:
    """Whether each judge can stand in for a person, or with one person how often it is right."""
    for judge, found in (results.substitution or {}).items():
        if found.people:
            yield found.sentence
            continue
        for person, each in found.against.items():
            if each.sensitivity and each.specificity:
                yield (
                    f"Against {person}, {judge} has a sensitivity of "
                    f"{_with_interval(percent, each.sensitivity.value, each.sensitivity.interval)} "
                    "and a specificity of "
                    f"{_with_interval(percent, each.specificity.value, each.specificity.interval)}."
                )


def _with_interval(show: Unit, value: float, interval: Ends | None) -> str:
    return show(value).text + (f" ({show(interval).text})" if interval else "")


def assisted(results: Results) -> Section:
    id, title = "assisted", "What each person would have found on all rows"
    if not (found := results.assisted):
        return not_applicable(id, title, "it needs a model judge, and a person who read some rows")

    def row(person: str, each: Assisted) -> list[object]:
        show = unit_of(each.measure)
        figures = (each.value, each.interval, each.own.value, each.own.interval)
        return [person, each.labelled, *map(show, figures), decimal(each.weight, 2), each.worth]

    columns = ["Person", "Marked", "All rows", "95% interval", "Sample alone", "Its interval"]
    note = (
        "The weight is how far the judge's marks were trusted, from 0 to 1. The worth is how many "
        "human marks would give this width with no judge. No mark was merged or changed."
    )
    rows = (row(person, each) for person, each in found.items())
    grid = table(id, "", [*columns, "Weight", "Worth"], rows, note)
    return section(id, title, *assisted_findings(results), *unassisted_findings(results), grid)


def substitution(results: Results) -> Section:
    id, title = "substitution", "Can a judge stand in for a person?"
    if not (found := results.substitution):
        return not_applicable(id, title, "it needs a model judge and a person")
    blocks = (
        block
        for number, (judge, each) in enumerate(found.items(), 1)
        for block in _of_a_judge(judge, each, f"{id}-{number}")
    )
    return section(id, title, *blocks)


def _of_a_judge(judge: str, found: Substitution, id: str) -> Iterator[Block | str]:
    yield found.sentence
    if found.guard:
        rows = (
            [person, each.n, percent(each.advantage), p_value(each.p), each.won]
            for person, each in found.people.items()
        )
        note = (
            "Each person is left out in turn, and competes with the judge at matching the others. "
            f"The judge does at least as well on {percent(found.advantage).text} of rows, and one "
            f'that always says "{found.guard.mark}" on {percent(found.guard.advantage).text}.'
        )
        columns = ["Left out", "Rows", "Judge at least as good", "p", "Could stand in"]
        yield table(id, f"{judge} against each person", columns, rows, note)
    for number, (person, each) in enumerate(found.against.items(), 1):
        note = (
            f"A lean is {judge}'s figure less {person}'s, so above 0 the judge is the more "
            "generous. Each question counts once, and the intervals are not corrected for how "
            "many there are."
        )
        if missing := [name for name in ("own_family", "length") if name in each.reasons]:
            note += "".join(
                " "
                + sentence(f"nothing is given by {name.replace('_', ' ')}: {each.reasons[name]}")
                for name in missing
            )
        title = f"Where {judge} leans, on the {count(each.n, 'row')} that {person} read too"
        columns = ["Figure", "Value", "95% interval"]
        yield table(f"{id}-leans-{number}", title, columns, _leans(each, found.measure), note)


def _leans(found: Leans, measure: Measure) -> Iterator[list[str | Cell]]:
    apart = gap_unit_of(measure)
    for label, recall in (("Sensitivity", found.sensitivity), ("Specificity", found.specificity)):
        if recall:
            label += f", of {count(recall.n, 'row')}"
            yield [label, percent(recall.value), percent(recall.interval)]
    for label, contrast in (
        ("Lean to its own family, less to others", found.own_family),
        ("Lean to longer responses, less to shorter", found.length),
    ):
        if contrast:
            yield [label, apart(contrast.value), apart(contrast.interval)]
    gaps = {"Lean to the side shown first": found.side, "Lean overall": found.overall}
    if len(found.models) > 1:
        gaps |= {f"Lean to {model}": gap for model, gap in found.models.items()}
    for label, gap in gaps.items():
        if gap:
            yield [label, apart(gap.mean), apart(gap.interval)]


def on_judges(results: Results) -> Iterator[str]:
    """Sentences for the methods paragraph."""
    for person, each in (results.assisted or {}).items():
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
    for judge, found in (results.substitution or {}).items():
        if found.people:
            yield (
                f"Whether {judge} can stand in for a person was judged by the alternative "
                "annotator test (Calderon, Reichart and Dror 2025), with a margin of "
                f"{found.epsilon:g}, errors clustered by question, and a constant judge as a guard."
            )
