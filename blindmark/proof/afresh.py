"""Working an export's results out afresh, from a store that is rebuilt from its records."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from secrets import token_hex
from typing import Any, NamedTuple

import msgspec
import numpy as np

from blindmark import __version__
from blindmark.analyses.inquiry import Rebuilt
from blindmark.db.blindfold import Unblinded
from blindmark.db.frames import Frames, read_frames
from blindmark.db.records import TABLES, Record
from blindmark.db.snapshot import restored
from blindmark.errors import BlindmarkError
from blindmark.proof.evidence import SCANNED, scanned_rows
from blindmark.proof.export_data import tables_of
from blindmark.proof.verifier.basics import ABSENT, Faults, NotChecked, differences
from blindmark.proof.verifier.copies import compare_csv
from blindmark.proof.verifier.figures import brief, misstated, not_checked
from blindmark.proof.verifier.paths import QUOTED, is_worded
from blindmark.proof.verifier.records import Evidence, Exhibits, Scan
from blindmark.proof.verifier.releases import has_changed, since
from blindmark.results.view import Results, results_of
from blindmark.study.plan_form import plan_settings
from blindmark.study.scans.choices import read_choice
from blindmark.study.secrecy import SEALED_QUESTION, WITHHELD
from blindmark.study.study_file import load_study

# The column of each table in which a withheld text may carry a tag.
_TAGGED = {"items": "body", "attempts": "options", "marks": "slips"}
# A path in the results, what this version gives there, and what the export has.
Difference = tuple[str, Any, Any]


class _Stated(NamedTuple):
    id: str
    is_withheld: bool
    is_sealed: bool  # it, or its question


class Reanalysis:
    """An export's results, by this version's methods.

    What a withheld text amounts to is taken from scanned.csv, and so are choices that were read by
    an earlier method. Nothing else is taken on trust.
    """

    def __init__(self, export: Exhibits, stack: ExitStack) -> None:
        self.export, self._stack = export, stack
        self.ours = export.manifest["blindmark"] == __version__
        self._old_choices = since(export.manifest, "changed", "scanned.choice")
        self._read_otherwise: set[str] = set()
        # Stands in for what is withheld, and can be in no other text.
        self._stand_in = f"x{token_hex(8)}x"
        # These are noted as the records go by: whether each item is withheld, the attempts whose
        # scans may be taken as stated, and the tags that tell withheld options apart.
        self._withheld: dict[str, bool] = {}
        self._stated: dict[int, _Stated] = {}
        self._tags: set[str] = set()

    @cached_property
    def seen(self) -> Unblinded:
        export = self.export
        try:
            study = load_study(export.folder)
            held = (name for name in TABLES if f"records/{name}.jsonl" in export.manifest["files"])
            tables = {name: self._rows(name) for name in (*held, "pictures")}
            store = restored(study, export.manifest["secret"], tables)
            return Rebuilt(self._stack.enter_context(store), self._frames)
        except BlindmarkError as error:
            raise ValueError(error.cause) from None

    @cached_property
    def frames(self) -> Frames:
        return self._frames()

    def _frames(self) -> Frames:
        frames = read_frames(self.seen, self._choice)
        frame = frames.responses
        sealed = [pk for pk, each in self._stated.items() if each.is_sealed]
        rows = frame.index[frame.index.isin(sealed) & (frame["options"] == 0)]
        scans = [self._scans[self._stated[pk].id] for pk in rows]
        for column, name in {
            "screen": "screen",
            "hedged": "hedged",
            "cites_own_site": "cites",
        }.items():
            patched = frame[column].astype(object)
            patched[rows] = np.array([getattr(each, name) for each in scans], object)
            frame[column] = patched.astype(
                "category" if column == "screen" else frame[column].dtype
            )
        return frames

    @cached_property
    def _scans(self) -> dict[str, Scan]:
        wanted = {each.id for each in self._stated.values()}
        return {id: scan for id, scan in self.export.scans() if id in wanted}

    @cached_property
    def results(self) -> Results:
        return results_of(self.seen, self.frames, most_quoted=None)

    def public(self, text: str) -> str:
        """Without the stand-ins, and the tags that tell withheld options apart."""
        if not (self._stated or self._tags):
            return text
        return re.sub("|".join([rf" {self._stand_in}\d+", *self._tags]), "", text)

    def as_data(self, value: Any) -> Any:
        return json.loads(self.public(msgspec.json.encode(value).decode()))

    def differences(self, _: Faults) -> list[Difference]:
        return list(differences(self.expected(), self.export.all_results()))

    def check_settings(self, found: Faults) -> None:
        """The seal is compared with the manifest's settings, and this analysis reads study.toml."""
        planned = self.export.manifest["settings"]
        for path, _, _ in differences(planned, plan_settings(self.seen.store.study)):
            found.fail(f"study.toml and the manifest differ in the setting {path}")

    def expected(self) -> Record:
        return dict(self.as_data(self.results))

    def check_scans(self, found: Faults) -> None:
        manifest = self.export.manifest
        columns = [name for name in SCANNED if not since(manifest, "added", f"scanned.{name}")]
        rows = (
            {name: row[name] for name in columns} for row in scanned_rows(self.frames.responses)
        )
        compare_csv(self.export.folder, "scanned.csv", rows, found)
        del self.frames  # to leave room for the tables
        for _ in self._read_otherwise:
            found.skip(not_checked(self.export, "choices that are now read otherwise"))

    def check_tables(self, found: Faults) -> None:
        if not self.ours:
            raise NotChecked(
                f"made by {self.export.manifest['blindmark']}, and only that version can draw them "
                "up again. Their CSV and JSON copies agree, and File hashes covers both"
            )
        fresh = self.as_data(tables_of(self.results))
        for path, _, _ in differences(fresh, self.export.stated_tables()):
            name, _, place = path.partition(".")
            place = re.sub(r"^rows\.(\d+)\.", lambda row: f"row {int(row[1]) + 2}: its ", place)
            found.fail(f"the table {name} does not follow from the results ({place or 'at all'})")

    def _rows(self, table: str) -> Iterator[Record]:
        for row in self.export.rows(table):
            if table in _TAGGED and WITHHELD in (tagged := row.get(_TAGGED[table]) or ""):
                self._tags.update(re.findall(r' #\w{6}(?=")', tagged))
            if table == "items":
                self._withheld[row["id"]] = "withheld" in row
                row["body"] = self._item(row) if "withheld" in row else row["body"]
            elif table == "attempts":
                row |= self._attempt(row)
            yield row

    def _item(self, row: Record) -> str:
        item = json.loads(row["body"])
        for key, number in zip(("question", "leading"), row.get("wordings", ()), strict=False):
            if item[key] == SEALED_QUESTION:
                item[key] = f"{self._stand_in}{key}{number}"
        return json.dumps(item)

    def _attempt(self, row: Record) -> Record:
        text, options, is_withheld = row.get("text"), row.get("options"), bool(row.get("withheld"))
        is_sealed = is_withheld or self._withheld.get(row["item"], False)
        is_taken = (
            text and options and (self._old_choices or (is_withheld and WITHHELD in text + options))
        )
        if is_sealed or is_taken:
            self._stated[row["pk"]] = _Stated(row["id"], is_withheld, is_sealed)
        return {"text": f"{text} {self._stand_in}{row['pk']}"} if is_taken else {}

    def _choice(self, text: str, options: Sequence[str]) -> int | None:
        text, stated, pk = text.partition(f" {self._stand_in}")
        ask = self._stated[int(pk)] if stated else None
        if ask is None or ask.id not in self._scans:
            return read_choice(text, options)
        number = self._scans[ask.id].choice
        choice = number - 1 if number else None
        if not ask.is_withheld and choice != read_choice(text, options):
            self._read_otherwise.add(ask.id)
        return choice


def _is_rounding(path: str, want: Any, got: Any) -> bool:
    """Versions find an interval's ends by different arithmetic, which agrees to seven places."""
    return "interval" in path and type(want) is type(got) is float and abs(want - got) < 1e-7


def check_differences(apart: list[Difference], export: Evidence, found: Faults) -> None:
    """Each is a fault, unless a later release explains it."""
    ours = export.manifest["blindmark"] == __version__
    for path, want, got in apart:
        if got is ABSENT and since(export.manifest, "added", path):
            continue
        if not ours and _is_rounding(path, want, got):
            continue
        if has_changed(export, path):
            found.skip(not_checked(export, "figures whose method has changed"))
            # What a crowd is no longer given was not wrong, and a reason is no figure.
            gone = want in (ABSENT, None, []) and since(export.manifest, "for a crowd", path)
            if not (gone or ".reasons." in path):
                found.corrected.append(f"{path} was {brief(got)}, and is now {brief(want)}")
        elif export.has_sealed and since(export.manifest, "recorded", path):
            found.skip(not_checked(export, "figures that rest on withheld text"))
        # The Quotes check compares each quote with its record, whatever the version.
        elif not ours and (path.split(".")[0] in QUOTED or is_worded(path, want, got)):
            found.skip(not_checked(export, "wording"))
        else:
            found.fail(misstated(path, want, got))
