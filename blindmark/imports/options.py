"""What an import is told about its table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """How a table is to be read. Each is the command's option of nearly the same name.

    `columns` gives a field its header ("" for none), and `fixed` its value in every row. `marks`
    are columns of one reader's marks, as HEADER, READER=HEADER or READER:CRITERION=HEADER, and
    `keep` and `metrics` those to keep and those of scores, as HEADER or NAME=HEADER. `models` are
    columns of one model's responses, and `questions` is the file that `--with` names. Reasoning
    is split from a response unless `split_reasoning` is False, or is None and the table is from an
    export.
    `new_run` is True for `--new-run`, and False for `--same-run`.
    """

    columns: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    marks: Sequence[str] = ()
    rename_readers: dict[str, str] = field(default_factory=dict)
    rename_marks: dict[str, str] = field(default_factory=dict)
    judges: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None
    worksheet: str | None = None
    keep: Sequence[str] = ()
    metrics: Sequence[str] = ()
    models: Sequence[str] = ()
    questions: Path | str | None = None
    random_sample: bool = False
    split_reasoning: bool | None = None
    skip_unmatched: bool = False
    dry_run: bool = False
    new_run: bool | None = None
    literal: bool = False
    add_readers: bool = False
