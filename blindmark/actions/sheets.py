"""`sheet` and `collect`. Neither shows a mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from blindmark.actions.context import Context
from blindmark.actions.study import SHEET_ENDINGS, collect_folder, sheets_in
from blindmark.db.blindfold import Progress, progress
from blindmark.db.teams import open_pilot
from blindmark.errors import BadInput
from blindmark.readers.batches import check_person
from blindmark.readers.collection import Collected
from blindmark.readers.deals import deal_rows
from blindmark.readers.delivery import deliver_page, deliver_sheet, share_of
from blindmark.readers.giveaways import naming_warning, outdated_show
from blindmark.readers.next_step import next_for_readers
from blindmark.readers.spreadsheets import collect_file, collect_together, deliver_spreadsheet
from blindmark.text import count

_OTHER_FORMATS = {".xlsx": deliver_spreadsheet, ".html": deliver_page, ".htm": deliver_page}


@dataclass(frozen=True)
class Issued:
    """`added` of the sheet's `rows` are new, and a name is hidden in `masked` of those.

    `saves_as` names the file that a browser sheet saves its marks in.
    """

    reader: str
    path: str
    rows: int
    batch: int
    added: int
    masked: int
    warning: str | None
    saves_as: str | None = None


@dataclass(frozen=True)
class Collection:
    """`next` is the command to type."""

    sheets: list[Collected]
    readers: list[Progress]
    waiting: list[str]
    next: str


def issue_sheet(
    context: Context, reader: str, out: Path | None = None, *, sample: str | float | None = None
) -> Issued:
    """The ending of `out` chooses the format. `sample` is a count, a share or a percentage."""
    suffix = check_out(context, out)
    with context.store() as store:
        check_person(store, reader)
        share = None if sample is None else share_of(store, str(sample))
        if out and suffix in _OTHER_FORMATS:
            delivered = _OTHER_FORMATS[suffix](store, reader, out, share)
        else:
            delivered = deliver_sheet(store, reader, out, share)
        if outdated := outdated_show(store, reader):
            context.warn(outdated)
    path, rows, batch = str(delivered.path), delivered.rows, delivered.batch
    if batch.warning:
        context.warn(batch.warning)
    if batch.named:
        context.warn(naming_warning(len(batch.named)))
    if sample and not batch.added:
        given = count(rows, "row")
        context.warn(f'Reader "{reader}" was already given {given}. None is ever taken back.')
    return Issued(
        reader,
        path,
        rows,
        batch.number,
        batch.added,
        batch.masked,
        batch.warning,
        delivered.saves_as,
    )


def check_out(context: Context, out: Path | None) -> str:
    """The ending of a file that a sheet can be written to."""
    suffix = out.suffix.lower() if out else ""
    if out and (
        suffix in (".csv", ".tsv", ".ods", ".xls", ".json", ".jsonl", ".marks") or out.is_dir()
    ):
        fix = "Give a file name that ends in .sheet, .xlsx (a spreadsheet) or .html (a web page)."
        raise BadInput("a sheet cannot be written there", where=out, fix=fix)
    if out and suffix not in (".sheet", *_OTHER_FORMATS):
        context.warn(f"{out.name} is written as a .sheet file, since no format has its ending.")
    return suffix


def issue_sheets(context: Context, folder: Path | None = None, kind: str = "sheet") -> list[Issued]:
    """A sheet for each person who has rows to hand in, in `sheets/` or the folder given."""
    folder = folder or context.folder / "sheets"
    if kind not in ("sheet", "xlsx", "html"):
        raise BadInput(f'"{kind}" is no sheet format', fix="Use sheet, xlsx or html.")
    if folder.is_file():
        raise BadInput("it is a file", where=folder, fix="With --all, --out names a folder.")
    with context.store() as store:
        if store.study.readers_per_row and not open_pilot(store):
            deal_rows(store)
        people = [each for each in progress(store) if each.reader not in store.study.judges]
    readers = [each.reader for each in people if each.rows and not each.handed_in]
    if not readers:
        raise BadInput("no person has rows to mark", fix="`blindmark status` says what comes next.")
    return [issue_sheet(context, reader, folder / f"{reader}.{kind}") for reader in readers]


def collect(context: Context, files: Sequence[Path], *, prefer: bool = False) -> Collection:
    """Files, or folders of them. If any is refused, none is taken.

    With `prefer`, each file wins its conflicts with all that was collected before it.
    """
    paths = [path for named in map(context.input, files) for path in _files_in(named, prefer)]
    with context.store(collect=False) as store:
        store.warnings = collect_folder(store, {path.resolve() for path in paths})
        taken = []
        with store.writing():
            outcomes = {} if prefer else collect_together(store, list(dict.fromkeys(paths)))
            for path in paths:
                outcome = outcomes.get(path) or collect_file(store, path, prefer=prefer)
                if isinstance(outcome, BadInput):
                    raise outcome
                taken.append(outcome)
        for warning in store.warnings:
            context.warn(warning)
        readers = progress(store)
        waiting = [each.reader for each in readers if not each.handed_in]
        return Collection(taken, readers, waiting, next_for_readers(store, waiting))


def _files_in(path: Path, prefer: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    if prefer:
        raise BadInput("--prefer needs a file", where=path, fix="Name the copy that is to stand.")
    if not (paths := sheets_in(path, (*SHEET_ENDINGS, ".csv"))):
        raise BadInput("there is no sheet in this folder", where=path, fix="Check the path.")
    return paths
