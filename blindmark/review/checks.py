"""A row's checks, each with what every reader said to it."""

from collections.abc import Iterator, Mapping

from rich.cells import cell_len

from blindmark.rubric.criterion import Options
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Verdict
from blindmark.text import count
from blindmark.tui.lines import fit
from blindmark.tui.panes import Box

_WIDEST_NAME = 8


def check_boxes(rubric: Rubric, options: Options, given: Mapping[str, Verdict]) -> Iterator[Box]:
    """Those in dispute come first, and have a sign."""
    for criterion in (each for each in rubric.criteria if each.unit and each.name in options):
        answers = {
            r: v.answers[criterion.name] for r, v in given.items() if criterion.name in v.answers
        }
        lines = []
        for at, text in enumerate(options[criterion.name]):
            said = {reader: "".join(answer[at : at + 1]) for reader, answer in answers.items()}
            is_apart = len({*said.values()} - {""}) > 1
            marks = (f"{_short(reader)} {each or '·':3}  " for reader, each in said.items())
            lines.append((f"{'≠' if is_apart else ' '}{at + 1:3}  {''.join(marks)}", text))
        apart = [line for line in lines if line[0][0] == "≠"]
        label = f"{criterion.name}: {count(len(lines), 'check')}, {len(apart) or 'none'} in dispute"
        yield Box("shown", label, apart + [line for line in lines if line not in apart], boxed=True)


def _short(reader: str) -> str:
    return fit(reader, min(cell_len(reader), _WIDEST_NAME))
