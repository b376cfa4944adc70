"""Writing a study's whole record to a new folder, whole or not at all."""

import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from blindmark.analyses.inquiry import frames_of
from blindmark.db.attempts import outdated_choices
from blindmark.db.blindfold import is_unblinded, unblind, waiting_for
from blindmark.db.frames import Frames
from blindmark.db.records import TABLES, Record, Records
from blindmark.db.rounds import cut_record, unread_round
from blindmark.db.sealed import secrets_of
from blindmark.db.seals import file_name, file_text, fixings
from blindmark.db.store import Store
from blindmark.display import Result
from blindmark.errors import HeldBack
from blindmark.files.atomic import new_folder, replacing, write_text
from blindmark.files.picture_cells import EXPORTED
from blindmark.files.pictures import format_of
from blindmark.files.safe_csv import write_csv
from blindmark.progress import OnProgress
from blindmark.proof import verifier
from blindmark.proof.evidence import SCANNED, as_data, manifest_of, scanned_rows
from blindmark.proof.export_data import write_data, write_tables
from blindmark.proof.verifier.basics import file_digest, flattened
from blindmark.results.view import results_of
from blindmark.text import now

_README = Path(__file__).with_name("templates") / "export_readme.md"


@dataclass(frozen=True)
class Exported(Result):
    """`fingerprint` is the SHA-256 of the manifest, which lists that of every other file.

    `outdated_choices` were asked under a key that items.csv no longer holds.
    """

    folder: str
    fingerprint: str
    files: list[str]
    sealed_questions: int
    secret_published: bool
    outdated_choices: int


def export_study(store: Store, folder: Path, early: bool, on_progress: OnProgress) -> Exported:
    """This is a look at the marks, so it is held back like any other."""
    with new_folder(folder, "an export") as scratch:
        seen = unblind(store, early=early)
        if seen.before and not cut_record(store, seen.before):
            raise HeldBack(
                f"The export waits for round {seen.before.number}: the study was changed after "
                "that round began, so the record cannot be cut off before it.",
                fix="`blindmark status` says what comes next.",
            )
        with store.one_moment():
            records = Records(seen, secrets_of(store))
            on_progress("Analysing", 0, 3)
            frames = frames_of(seen)
            _write_results(scratch, records, frames)
            on_progress("Writing items, responses, marks and sheets", 1, 3)
            write_data(scratch, records, frames)
            on_progress("Writing the records", 2, 3)
            _write_records(scratch, records)
            manifest = _write_manifest(scratch, records)
        fingerprint = file_digest(scratch / "manifest.json")
    files = sorted([*manifest["files"], "manifest.json"])
    sealed, published = len(records.secrets), bool(manifest["secret"])
    return Exported(str(folder), fingerprint, files, sealed, published, outdated_choices(store))


def _write_json(path: Path, data: Any) -> None:
    write_text(path, msgspec.json.format(msgspec.json.encode(data)).decode() + "\n")


def _write_results(folder: Path, records: Records, frames: Frames) -> None:
    results = results_of(records.seen, frames, most_quoted=None)
    data = records.secrets.withhold_within(as_data(results))
    _write_json(folder / "results.json", data)
    write_csv(folder / "figures.csv", ("path", "value"), flattened(data))
    scanned = map(dict.values, scanned_rows(frames.responses))
    write_csv(folder / "scanned.csv", SCANNED, scanned)
    write_tables(folder / "tables", results, records.secrets)


def _write_records(folder: Path, records: Records) -> None:
    encode = msgspec.json.Encoder().encode
    for table in TABLES:
        with replacing(folder / "records" / f"{table}.jsonl") as path, path.open("wb") as file:
            file.writelines(encode(row) + b"\n" for row in records.table(table))
    for each in records.pictures():
        with replacing(folder / EXPORTED / f"{each['hash']}.{format_of(each['data'])}") as path:
            path.write_bytes(each["data"])
    for number, fixing in enumerate(fixings(records.store)):
        shown = replace(fixing, data=records.secrets.withhold_within(fixing.data))
        write_text(folder / file_name(number), file_text(shown))


def _write_manifest(folder: Path, records: Records) -> Record:
    store, public = records.store, records.secrets.withhold_within
    done = is_unblinded(store) and not (waiting_for(store) or unread_round(store))
    manifest: Record = public(manifest_of(store, store.secret if done else None))
    write_text(folder / "study.toml", tomlkit.dumps(manifest["study_file"]))
    # Git on Windows would otherwise change line endings, and with them every hash.
    write_text(folder / ".gitattributes", "* -text\n")
    shutil.copyfile(_README, folder / "README.md")
    write_text(folder / "verify.py", script())
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}
    manifest |= {
        "at": now(),
        "files": files,
        # So that a copy whose line endings were changed can still be known for what it is.
        "without_returns": {
            digest: file_digest(folder / name, unix=True)
            for name, digest in files.items()
            if name.endswith(".csv")
        },
    }
    _write_json(folder / "manifest.json", manifest)
    return manifest


_FUTURE = "from __future__ import annotations\n"
_SIBLING = re.compile(r"^from \.(\w+) import (?:\([^)]*\)|.*)\n", re.MULTILINE)


@cache
def script() -> str:
    """Each module comes after those that it uses, so no two may define the same name."""
    paths = sorted(Path(verifier.__file__).parent.glob("*.py"))
    sources = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    head = f"#!/usr/bin/env python3\n{sources.pop('__init__')}\n{_FUTURE}"
    uses = {name: _SIBLING.findall(source) for name, source in sources.items()}
    parts = (
        _SIBLING.sub("", sources[name]).replace(f"{_FUTURE}\n", "")
        for name in TopologicalSorter(uses).static_order()
    )
    return "\n\n".join([head, *parts, 'if __name__ == "__main__":\n    sys.exit(main())\n'])
