"""`sheet` and `collect`. Neither shows a mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from blindmark.actions.context import Context
from blindmark.actions.study import SHEET_ENDINGS, collect_folder, sheets_in
from blindmark.db.blindfold import Progress, count_reused, progress
from blindmark.db.issued import count_markable
from blindmark.db.pairs import make_pairs
from blindmark.db.rounds import rounds_of
from blindmark.db.store import Store
from blindmark.db.teams import open_pilot, pilot_rounds
from blindmark.display import Result
from blindmark.errors import BadInput
from blindmark.files.limits import MB
from blindmark.readers import pilots
from blindmark.readers.batches import check_person, check_reader, next_for_readers
from blindmark.readers.collection import Collected
from blindmark.readers.deals import deal_rows
from blindmark.readers.delivery import deliver_page, deliver_sheet, share_of
from blindmark.readers.giveaways import naming_warning, outdated_show
from blindmark.readers.guesses import ASIDE, collect_guesses, issue_guesses, write_guesses
from blindmark.readers.spreadsheets import collect_file, collect_together, deliver_spreadsheet
from blindmark.sheets.sheet import Sheet
from blindmark.text import count

# Mail takes 25 MB, and makes a file a third larger.
_MAILABLE = 18 * MB
_OTHER_FORMATS = {".xlsx": deliver_spreadsheet, ".html": deliver_page, ".htm": deliver_page}


@dataclass(frozen=True)
class Issued(Result):
    """`added` of the sheet's `rows` are new, and a name is hidden in `masked` of those.

    `saves_as` names the file that a browser sheet saves its marks in. `reused` rows of the newest
    round are left off, since the reader has marked them before.
    """

    reader: str
    path: str
    rows: int
    batch: int
    added: int
    masked: int
    warning: str | None
    saves_as: str | None = None
    reused: int = 0


@dataclass(frozen=True)
class Collection(Result):
    """`next` is the command to type."""

    sheets: list[Collected]
    readers: list[Progress]
    waiting: list[str]
    next: str


def issue_sheet(
    context: Context, reader: str, out: Path | None = None, *, sample: str | float | None = None
) -> Issued:
    """The ending of `out` chooses the format. `sample` is a count, a share or a percentage."""
    check_out(context, out)
    with context.store() as store:
        return _issue(context, store, reader, out, sample)


def _issue(
    context: Context, store: Store, reader: str, out: Path | None, sample: str | float | None = None
) -> Issued:
    check_person(store, reader)
    share = None if sample is None else share_of(store, str(sample))
    if out and (deliver := _OTHER_FORMATS.get(out.suffix.lower())):
        delivered = deliver(store, reader, out, share)
    else:
        delivered = deliver_sheet(store, reader, out, share)
    if outdated := outdated_show(store, reader):
        context.warn(outdated)
    reused = count_reused(store, reader, rounds_of(store)[-1].serial)
    path, rows, batch = str(delivered.path), delivered.rows, delivered.batch
    if out and (size := delivered.path.stat().st_size) > _MAILABLE:
        context.warn(
            f"{out.name} is {size / MB:,.0f} MB, which is too large for most mail. Send it by a "
            "shared folder or a link."
        )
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
        reused,
    )


def check_out(context: Context, out: Path | None) -> None:
    """Refuse a file that no sheet can be written to."""
    suffix = out.suffix.lower() if out else ""
    if out and (
        suffix in (".csv", ".tsv", ".ods", ".xls", ".json", ".jsonl", ".marks") or out.is_dir()
    ):
        fix = "Give a file name that ends in .sheet, .xlsx (a spreadsheet) or .html (a web page)."
        raise BadInput("a sheet cannot be written there", where=out, fix=fix)
    if out and suffix not in (".sheet", *_OTHER_FORMATS):
        context.warn(f"{out.name} is written as a .sheet file, since no format has its ending.")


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
            fix = "`blindmark status` says what comes next."
            raise BadInput("no person has rows to mark", fix=fix)
        paths = {reader: folder / f"{reader}.{kind}" for reader in readers}
        for path in paths.values():
            check_out(context, path)
        return [_issue(context, store, reader, path) for reader, path in paths.items()]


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


if TYPE_CHECKING:
    from blindmark.analyses.pilots import Pilot


@dataclass(frozen=True)
class Dealt(Result):
    """`added` has the rows that each reader gained, and `taken` those that each lost."""

    added: dict[str, int]
    taken: dict[str, int]
    readers: list[Progress]


@dataclass(frozen=True)
class PilotStarted(Result):
    round: int
    rows: int
    readers: list[str]


def deal(context: Context, *, without: Sequence[str] = ()) -> Dealt:
    """Deal whatever lacks readers, take in any new reader, and let those named leave."""
    with context.store() as store:
        for reader in without:
            check_reader(store, reader)
        if not store.study.readers_per_row:
            raise BadInput(
                "this study's rows are not dealt out: every reader has them all",
                where=store.folder / "study.toml",
                fix="To share them out, write a line such as: readers_per_row = 2",
            )
        if apart := [reader for reader in without if reader not in store.study.dealt_readers]:
            fix = "They have a share of their own, under [sample] in study.toml."
            raise BadInput(f'reader "{apart[0]}" is not in the deal', fix=fix)
        if pilot := open_pilot(store):
            fix = "End it first: blindmark pilot --end"
            raise BadInput(f"pilot round {pilot.number} is still open", fix=fix)
        make_pairs(store)
        if not count_markable(store):
            fix = "Get some with `blindmark run` or `blindmark import responses FILE`."
            raise BadInput("there are no open responses to deal yet", fix=fix)
        done = deal_rows(store, without=without, take_in=True)
        return Dealt(done.added, done.taken, progress(store))


def start_pilot(context: Context, rows: int = 30) -> PilotStarted:
    with context.store() as store:
        pilots.start_pilot(store, rows)
        pilot = pilot_rounds(store)[-1]
        return PilotStarted(pilot.number, rows, list(pilot.start.data["batches"]))


def set_aside(context: Context, share: str | float) -> PilotStarted:
    """Make a finished pilot of a share of the questions, with the marks that they have."""
    with context.store() as store:
        pilots.set_aside(store, str(share))
        number, start, _ = pilot_rounds(store)[-1]
        return PilotStarted(number, len(start.data["rows"]), start.data["readers"])


def end_pilot(context: Context, *, early: bool = False) -> "Pilot":
    """With `early`, it ends though some have not handed in."""
    with context.store() as store:
        pilots.end_pilot(store, early=early)
        from blindmark.analyses.pilots import finished_pilot

        review = finished_pilot(store)
        assert review is not None
        return review.summary


@dataclass(frozen=True)
class IssuedGuesses(Result):
    """`guessed` is None for a person, who is yet to be sent the sheet."""

    reader: str
    path: str
    rows: int
    models: int
    guessed: int | None = None


def guess(
    context: Context, reader: str, out: Path | None = None, *, rows: int = 40
) -> IssuedGuesses:
    """Write the reader's blinding check. A model reader is asked for its guesses at once."""
    check_out(context, out)
    with context.store() as store:
        check_reader(store, reader)
        judge = store.study.judges.get(reader)
        if judge and out:
            raise BadInput(f'reader "{reader}" is a model', fix="Leave out --out, and it is asked.")
        # No reader's name has a comma, so this is no other reader's sheet.
        path = out or store.folder / "sheets" / f"{reader},{ASIDE}.sheet"
        with store.writing():
            issued = issue_guesses(store, reader, rows)
            write_guesses(store, issued, path)
        guessed = None
        if judge:
            from blindmark.readers.model_reader import have_read
            from blindmark.runner.stops import stop_error

            with Sheet(path) as sheet:
                tell = (context.progress, context.note)
                done = have_read(store, sheet, judge, *tell, wait=False, now=False)
                guessed = len(sheet) - sheet.unmarked
            collect_guesses(store, path)
            if error := stop_error([(done.model, done.stop)] if done.stop else []):
                raise error
    return IssuedGuesses(reader, str(path), len(issued.rows), len(issued.models), guessed)
