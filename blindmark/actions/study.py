"""The one way in which commands open a study."""

import zlib
from collections.abc import Collection
from pathlib import Path

import msgspec

from blindmark.db.changes import check_marks_fit, note_changes, rubrics_of
from blindmark.db.events import note_start
from blindmark.db.items import sync_bank
from blindmark.db.plan import check_plan
from blindmark.db.store import Store
from blindmark.errors import BadInput, CheckFailed
from blindmark.files.sqlite import plain_errors
from blindmark.readers.reuse import note_reuse
from blindmark.study.study_file import load_study

SHEET_ENDINGS = (".sheet", ".xlsx", ".marks")


def open_store(folder: Path, *, hold_to_plan: bool = True, collect: bool = True) -> Store:
    """Open a study with its items file read and the sheets in `sheets/` collected.

    A sealed plan that has changed raises CheckFailed. With `hold_to_plan=False` it becomes a
    warning, and the store keeps the items as they were sealed.
    """
    store = Store(folder, load_study(folder))
    try:
        with plain_errors(store.path):
            note_start(store)
            try:
                check_plan(store)
            except CheckFailed as changed:
                if hold_to_plan:
                    raise
                store.plan_changed = True
                store.warnings.append(str(changed))
            else:
                sync_bank(store)
                note_changes(store)
            if collect:
                store.warnings.extend(collect_folder(store))
            check_marks_fit(store)
            if not store.plan_changed:
                note_reuse(store)
    except BaseException:
        store.close()
        raise
    return store


def sheets_in(folder: Path, endings: Collection[str] = SHEET_ENDINGS) -> list[Path]:
    paths = sorted(folder.glob("[!.~]*"))
    return [path for path in paths if path.suffix.lower() in endings and path.is_file()]


def collect_folder(store: Store, leaving: Collection[Path] = ()) -> list[str]:
    """Collect each sheet in `sheets/` that has changed, and say what was refused or in conflict."""
    paths = (path for path in sheets_in(store.folder / "sheets") if path.resolve() not in leaving)
    rubrics = zlib.crc32(msgspec.json.encode(rubrics_of(store.study)))
    states = {path: f"{_state(path)} {rubrics}" for path in paths}
    changed = [path for path, state in states.items() if store.seen(f"sheet {path.name}") != state]
    if not changed:
        return []
    from blindmark.readers.spreadsheets import collect_together

    said = []
    for path, outcome in collect_together(store, changed).items():
        if isinstance(outcome, BadInput):
            said.append(str(outcome))
            store.refused.append(path)
            continue
        store.see(f"sheet {path.name}", states[path])
        if outcome.conflicts:
            said.append(f"{path}: {outcome.conflict_in_words()}")
        if outcome.asked_again:
            said.append(f"{path}: {outcome.asked_again_in_words()}")
    return list(dict.fromkeys(said))


def _state(path: Path) -> str:
    """Changes with every write, however quick: SQLite counts them in the file's header.

    It only saves reading a file again, which would add nothing.
    """
    with path.open("rb") as file:
        status = path.stat()
        times = f"{status.st_mtime_ns} {status.st_ctime_ns}"
        return f"{status.st_size} {times} {file.read(28)[24:].hex()}"
