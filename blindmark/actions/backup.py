"""`backup`."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from blindmark.actions.context import Context
from blindmark.db.store import STORE_FILE
from blindmark.display import Result
from blindmark.errors import BadInput
from blindmark.files.atomic import new_folder, replacing, write_text
from blindmark.files.sqlite import copy_database
from blindmark.sheets.sheet import is_sheet
from blindmark.study.study_file import STUDY_FILE, items_path, load_study

_SIDE_FILES = ("-wal", "-shm", "-journal")


@dataclass(frozen=True)
class Backup(Result):
    folder: str
    files: list[str]


def backup(context: Context, folder: Path) -> Backup:
    """Copy the study to a new folder, whole or not at all, though it may be in use."""
    home = context.folder
    bank = items_path(home, load_study(home))
    # The store comes last, so that it knows of every row on a sheet that was copied.
    files = sorted(_files(home), key=lambda name: (name == Path(STORE_FILE), name))
    with new_folder(folder, "a backup") as scratch:
        for done, name in enumerate(files):
            context.progress("Copying", done, len(files))
            _copy(context, home / name, scratch / name)
        if bank and bank.resolve() not in {(home / name).resolve() for name in files}:
            files.append(Path("bank", bank.name))
            _copy(context, bank, scratch / files[-1])
            settings = tomlkit.parse((home / STUDY_FILE).read_text(encoding="utf-8-sig"))
            settings["items"] = files[-1].as_posix()
            write_text(scratch / STUDY_FILE, tomlkit.dumps(settings))
    return Backup(str(folder), sorted(name.as_posix() for name in files))


def _files(home: Path) -> Iterator[Path]:
    """All but hidden files, which may hold keys, and other studies, such as earlier backups."""
    for place, folders, names in os.walk(home):
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and not Path(place, name, STUDY_FILE).exists()
        ]
        for name in names:
            if name[0] != "." and not name.endswith(_SIDE_FILES) and Path(place, name).is_file():
                yield Path(place, name).relative_to(home)


def _copy(context: Context, source: Path, target: Path) -> None:
    if not os.access(source, os.R_OK):
        fix = "Check that it is there, and that you may read it. Nothing was written."
        raise BadInput("it cannot be read", where=source, fix=fix)
    with replacing(target) as scratch:
        try:
            if is_sheet(source):  # or any other SQLite file
                return copy_database(source, scratch)
        except BadInput as damaged:
            context.warn(f"{damaged.where} is damaged, and was copied as it is.")
        shutil.copyfile(source, scratch)
    return None
