"""Working an export's results out afresh, from a store that is rebuilt from its records."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from secrets import token_hex
from typing import Any

import msgspec
import pandas as pd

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
from blindmark.proof.verifier.records import Evidence
from blindmark.proof.verifier.releases import has_changed, since
from blindmark.results.view import Results, results_of
from blindmark.study.plan_form import plan_settings
from blindmark.study.scans.choices import read_choice
from blindmark.study.secrecy import SEALED_QUESTION, WITHHELD
from blindmark.study.study_file import load_study


class Reanalysis:
    """An export's results, by this version's methods.

    What a withheld text amounts to is taken from scanned.csv, and so are choices that were read by
    an earlier method. Nothing else is taken on trust.
    """

    def __init__(self, export: Evidence, stack: ExitStack) -> None:
        self.export, self._stack = export, stack
        self.ours = export.manifest["blindmark"] == __version__
        self._old_choices = since(export.manifest, "changed", "scanned.choice")
        self._read_otherwise: set[str] = set()
        # Stands in for what is withheld, and can be in no other text.
        self._stand_in = f"x{token_hex(8)}x"

    @cached_property
    def seen(self) -> Unblinded:
        export = self.export
        try:
            study = load_study(export.source.folder)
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
        frame, export = frames.responses, self.export
        opens = (each for each in export.responses if each.options is None)
        withheld = [a for a in opens if a.withheld or "withheld" in export.items[a.item]]
        for column, values in self._stated([each.id for each in withheld]).items():
            patched = frame[column].astype(object)
            patched[[each.pk for each in withheld]] = pd.Series(values, dtype=object).to_numpy()
            frame[column] = patched.astype(
                "category" if column == "screen" else frame[column].dtype
            )
        return frames

    @cached_property
    def results(self) -> Results:
        return results_of(self.seen, self.frames, most_quoted=None)

    def public(self, text: str) -> str:
        """Without the stand-ins, and the tags that tell withheld options apart."""
        return self._marks.sub("", text) if self.export.has_sealed or self._old_choices else text

    def as_data(self, value: Any) -> Any:
        return json.loads(self.public(msgspec.json.encode(value).decode()))

    def check_results(self, found: Faults) -> None:
        export = self.export
        self.check_settings(found)
        for path, want, got in differences(self.expected(), export.results):
            if got is ABSENT and since(export.manifest, "added", path):
                continue
            if not self.ours and _is_rounding(path, want, got):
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
            elif not self.ours and (path.split(".")[0] in QUOTED or is_worded(path, want, got)):
                found.skip(not_checked(export, "wording"))
            else:
                found.fail(misstated(path, want, got))
        self.check_scans(found)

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
        rows = ({name: row[name] for name in columns} for row in scanned_rows(self.frames))
        compare_csv(self.export, "scanned.csv", rows, found)
        del self.frames  # to leave room for the verifier's own figures
        for _ in self._read_otherwise:
            found.skip(not_checked(self.export, "choices that are now read otherwise"))

    def check_tables(self, found: Faults) -> None:
        if not self.ours:
            raise NotChecked(
                f"made by {self.export.manifest['blindmark']}, and only that version can draw them "
                "up again. Their CSV and JSON copies agree, and File hashes covers both"
            )
        for path, _, _ in differences(self.as_data(tables_of(self.results)), self.export.tables):
            name, _, place = path.partition(".")
            place = re.sub(r"^rows\.(\d+)\.", lambda row: f"row {int(row[1]) + 2}: its ", place)
            found.fail(f"the table {name} does not follow from the results ({place or 'at all'})")

    def _stated(self, ids: list[str]) -> dict[str, list[Any]]:
        scans = [self.export.scanned[id] for id in ids]
        return {
            "screen": [each.screen for each in scans],
            "hedged": [each.hedged for each in scans],
            "cites_own_site": [each.cites for each in scans],
        }

    def _rows(self, table: str) -> Iterator[Record]:
        for row in self.export.source.rows(table):
            if table == "items" and "withheld" in row:
                row["body"] = self._item(row)
            elif table == "attempts" and ("withheld" in row or self._old_choices):
                row |= self._attempt(row)
            yield row

    def _item(self, row: Record) -> str:
        item = json.loads(row["body"])
        for key, number in zip(("question", "leading"), row.get("wordings", ()), strict=False):
            if item[key] == SEALED_QUESTION:
                item[key] = f"{self._stand_in}{key}{number}"
        return json.dumps(item)

    def _attempt(self, row: Record) -> Record:
        text = row.get("text")
        if text and row.get("options") and (self._old_choices or WITHHELD in text + row["options"]):
            return {"text": f"{text} {self._stand_in}{row['pk']}"}
        return {}

    def _choice(self, text: str, options: Sequence[str]) -> int | None:
        text, stated, pk = text.partition(f" {self._stand_in}")
        ask = self.export.attempts[int(pk)] if stated else None
        if ask is None or ask.id not in self.export.scanned:
            return read_choice(text, options)
        number = self.export.scanned[ask.id].choice
        choice = number - 1 if number else None
        if not ask.withheld and choice != read_choice(text, options):
            self._read_otherwise.add(ask.id)
        return choice

    @cached_property
    def _marks(self) -> re.Pattern[str]:
        tagged = [each["body"] for each in self.export.versions.values()]
        tagged += [each.options for each in self.export.attempts.values() if each.withheld]
        tagged += [each.slips for each in self.export.marks if each.withheld]
        tags = {t for s in tagged if s and WITHHELD in s for t in re.findall(r' #\w{6}(?=")', s)}
        return re.compile("|".join([rf" {self._stand_in}\d+", *tags]))


def _is_rounding(path: str, want: Any, got: Any) -> bool:
    """Versions find an interval's ends by different arithmetic, which agrees to seven places."""
    return "interval" in path and type(want) is type(got) is float and abs(want - got) < 1e-7
