"""The check that each row of each sheet held only what a reader may see."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

from .basics import WITHHELD, Faults, NotChecked, Row, compact, fold, is_masking_of, sha
from .blindfold import responses_behind
from .checklists import checks_of
from .copies import compare_csv
from .pictures import check_sheet_pictures
from .records import REPEAT, SHEET_ROW, Evidence, KeptRow

TOKEN = (
    r"(?:<\|(?:im_start|start_header_id)\|>|<start_of_turn>)(?:assistant|model|user|system)\b"
    r"|<[|｜][\w▁]{1,40}[|｜]>|<(?:start|end)_of_turn>|<[be]os>|\[/?INST\]|<</?SYS>>"
)
SOURCE = (
    r"utm_source=(?:chatgpt|openai|claude|anthropic|gemini|copilot|perplexity|grok|deepseek)"
    r"(?:\.com|\.ai)?(?![\w-])"
)
SHEET_TABLES = {
    "about": "study reader batch rubrics",
    "rows": "position more " + " ".join(SHEET_ROW),
    "entries": "seq token mark note flagged slips at seconds judge detail answers",
    "hand_ins": "batch at",
    "bookmark": "position",
    "unmarked": "position",
    "pictures": "hash data",
}


def row_digest(shown: list[Any]) -> str:
    return sha(compact(shown))[:32]


def is_shown_form(shown: str, original: str) -> bool:
    """Whether it is the original with only names covered, and link tags and end tokens off."""
    if is_masking_of(shown, original):
        return True
    untagged = re.sub(rf"(?<=[?&]){SOURCE}&|[?&]{SOURCE}(?!&|\.\w)", "", original)
    if untagged != original and is_shown_form(shown, untagged):
        return True
    token = TOKEN if "<s>" in original else TOKEN + "|</s>"
    runs = list(re.finditer(rf"(?:(?:{token})\s*)+", original))
    starts = [0, *(run.end() for run in runs if not run.start())]
    ends = [len(original), *(run.start() for run in runs if run.end() == len(original))]
    bare = (original[start:end].rstrip() for start in starts for end in ends)
    return any(is_masking_of(shown.rstrip(), each) for each in bare)


def texts_in(turns: list[Row]) -> Iterator[str]:
    for turn in turns:
        yield from (turn["role"], turn["content"], str(turn.get("result_of")))
        for call in turn.get("calls", ()):
            yield from (str(call["number"]), call["name"], call["arguments"])


def shown_beside_sources(
    study: Evidence, row: KeptRow, panes: list[Row]
) -> Iterator[tuple[Any, Any]]:
    """Each text of a row with the record that it must be a masking of, or None if there is none."""
    behind = responses_behind(study, row)
    if len(behind) == 1:
        shown = behind[0].text if row.response is None else row.response
        yield less_notice(shown, behind[0]), behind[0].text
    else:
        yield row.response or "", ""
    for pane in panes:
        ask = behind[-1 if pane.get("side") == "right" else 0]
        columns, turns = study.context_of(ask, study.versions[row.version])
        if pane["kind"] == "response":
            yield less_notice(pane.get("content", ""), ask), ask.text
        elif pane["kind"] in turns:
            said, held = pane.get("turns", []), turns[pane["kind"]]
            if said and not held and study.is_question(said[0]["content"], ask):
                held = [{"role": "user", "content": said[0]["content"]}]  # beside a conversation
            for text, source in zip_longest(texts_in(said), texts_in(held)):
                yield text or "", None if text is None else source
        elif pane["kind"] == "options":
            criteria = study.batches[row.reader, row.batch]["rubrics"][row.part]["criteria"]
            column = next(each["checklist"] for each in criteria if each["name"] == pane["label"])
            checks = checks_of(study, ask, column, study.versions[row.version])
            yield from zip_longest(pane["options"], (each["text"].strip() for each in checks))
        elif pane.get("content"):
            name = fold(
                re.sub(r" \((left|right)\)$", "", pane["label"])
                if "side" in pane
                else pane["label"]
            )
            yield pane["content"], columns.get(name) if may_show(study, name) else None


def less_notice(shown: str, ask: Any) -> str:
    """Without the words that tell a reader that a response is blank or unfinished."""
    notice = {"cut_off": "cut off here", "refused": "stopped by a filter"}.get(
        ask.status, "no text"
    )
    is_whole = ask.status != "cut_off" and not ask.is_blank
    return shown if is_whole else re.sub(rf"(^|\n\n)\[{notice}\]$", "", shown)


def may_show(study: Evidence, name: str) -> bool:
    """Whether the study file lists the column, or once did."""
    events = study.happened("change", "amendment")
    changes = [
        line for each in events for line in each["data"]["changes"] if line.startswith("show")
    ]
    return name in map(fold, study.settings.get("show", ())) or any(
        name in fold(c) for c in changes
    )


def check_guess_sheets(study: Evidence, found: Faults) -> None:
    for event in study.happened("guess_sheet"):
        reader, attempts = event["data"]["reader"], event["data"]["attempts"]
        if "withheld" in event:
            found.skip("sheets of guesses, which may hold a sealed question")
            continue
        keyed = {
            study.attempts[r.attempt].item: r.version for r in study.issued if r.reader == reader
        }
        for shown in json.loads(event["private"]):
            ask = study.attempts[attempts[shown["token"]]]
            version = keyed.get(ask.item, study.items[ask.item]["pk"])
            row = KeptRow({"attempt": ask.pk, "version": version, "response": shown["response"]})
            texts = shown_beside_sources(study, row, shown["more"])
            if not all(
                source is not None and is_shown_form(text, source) for text, source in texts
            ):
                found.fail(f"the sheet of {reader}'s guesses shows more than response {ask.id}")


def check_sheet_fields(study: Evidence, found: Faults) -> str:
    if not study.issued:
        raise NotChecked("no sheet was issued")
    for row in study.issued:
        response, shown = responses_behind(study, row)[0], study.shown(row)
        version = study.versions[row.version]
        where = f"the row for response {response.id} on the sheet of reader {row.reader}"
        texts = list(shown_beside_sources(study, row, shown[7:]))
        asked = [turn["content"] for pane in shown[7:] for turn in pane.get("turns", ())]
        if row.digest is None and study.has_sealed:
            found.skip("rows of sealed questions")
        elif not (
            study.is_question(row.question, response) or (asked and row.question in ("", *asked))
        ):
            found.fail(f"{where} shows something other than its question")
        elif not all(source is not None and is_shown_form(text, source) for text, source in texts):
            found.fail(f"{where} shows something other than the response and its listed columns")
        elif not any(WITHHELD in text for text, _ in texts) and row.masked != any(
            text != source for text, source in texts
        ):
            found.fail(f"{where} misstates whether a name was masked")
        elif (row.digest, row.key[:16], response.item) != (
            row_digest(shown),
            row.key[:16] if row.key.startswith(REPEAT) else version["key"],
            version["id"],
        ):
            found.fail(f"{where} was altered")
    check_guess_sheets(study, found)
    if study.source.exported:
        for reader in sorted({row.reader for row in study.issued}):
            own = (row for row in study.issued if row.reader == reader)
            rows = (dict(zip(SHEET_ROW, study.shown(row)), more=row.more) for row in own)
            compare_csv(study.source.folder, f"sheets/{reader}.csv", rows, found)
    else:
        for path in sorted(study.source.folder.glob("sheets/[!.]*.sheet")):
            try:
                check_sheet_file(study, path, found)
            except (sqlite3.Error, ValueError, TypeError) as error:
                found.fail(f"sheets/{path.name} is damaged ({error})")
    listed = ", any listed columns" if any(row.more for row in study.issued) else ""
    return (
        f"rows hold only a token, the rubric's name, the question, its key{listed} and the response"
    )


def check_sheet_file(study: Evidence, path: Path, found: Faults) -> None:
    name = f"sheets/{path.name}"
    # SQLite takes no host in an address, so a network path goes after an empty one.
    address = re.sub("^file://(?!/)", "file:////", path.resolve().as_uri())
    with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as conn:
        for table, column in conn.execute(
            "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c"
        ):
            if column not in SHEET_TABLES.get(table, "").split():
                found.fail(f"{name} holds a field that is not allowed: {table}.{column}")
        reader, number = conn.execute("SELECT reader, batch FROM about").fetchone()
        digests = {row.token: row.digest for row in study.issued if row.reader == reader}
        batch = study.batches.get((reader, number), {})
        order = batch.get("order")
        for row in (r for r in study.issued if batch.get("dropped") and r.reader == reader):
            whole = study.shown(row)
            kept = [pane for pane in whole[7:] if pane["label"] not in batch["dropped"]]
            digests[row.token] = row_digest(whole[:7] + kept)
        first = conn.execute("SELECT token FROM rows ORDER BY position").fetchone()
        for event in study.happened("guess_sheet"):
            if first and first[0] in event["data"]["attempts"]:  # a sheet of guesses
                rows = (list(row.values()) for row in json.loads(event["private"]))
                digests = {row[0]: row_digest([*row[:-1], *row[-1]]) for row in rows}
                order = sha(" ".join(digests))[:16]
        tokens = []
        conn.row_factory = sqlite3.Row
        for cells in map(dict, conn.execute("SELECT * FROM rows ORDER BY position")):
            tokens.append(cells["token"])
            shown = [*map(cells.get, SHEET_ROW[:-1]), json.loads(cells["side_facts"])]
            if row_digest(shown + json.loads(cells.get("more") or "[]")) != digests.get(shown[0]):
                found.fail(f"{name}, row {len(tokens)}: it is not as it was issued")
        check_sheet_pictures(conn, name, found)
    if sha(" ".join(tokens))[:16] != order:
        found.fail(f"{name}: a row was deleted, added or moved")
