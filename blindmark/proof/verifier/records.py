"""The records, read in through their hash chains."""

from __future__ import annotations

import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .basics import (
    SEALED_QUESTION,
    WITHHELD,
    Faults,
    NotChecked,
    Row,
    compact,
    count,
    is_masking_of,
    sha,
    untagged,
)
from .grades import as_sides, preferences_in, renamed
from .highlights import in_the_original, kinds_in, runs_of
from .paths import QUOTED
from .shelf import Shelf

# For each hash chain: its public columns, and its private ones.
CHAINS = {
    "items": ("id at origin key unscored", "body"),
    "attempts": (
        "id number item version model maker condition repetition origin at status http_status"
        " finish_reason served_model provider tokens_in tokens_out cost seconds"
        " app plan web_search",
        "options text reasoning detail request headers reply",
    ),
    "marks": (
        "attempt reader key mark flagged late judge entry at seconds",
        "note slips detail answers",
    ),
    "kept": ("attempt name", "value"),
    "pairs": ("a b origin", ""),
    "events": ("at kind data", "private"),
}
SHEET_ROW = ["token", "part", "question", "checked", "myth", "response", "side_facts"]
# How the key of a row begins, if it was asked a second time. The round follows.
REPEAT = "repeat "
# The columns whose text no two records far apart are likely to share.
UNSHARED = {"id", "at", "entry", "token"}


class Exhibits(NamedTuple):
    """What is checked: an export's files, or what `blindmark verify` hands over from a study.

    `rows` gives a table of records, or "scanned": the analysis's screen verdicts and choices.
    `results` is None while they are held back. Without `reveal`, no message may hold a figure.
    `changes` says how a study's files differ from its sealed plan. `script` is the SHA-256 of the
    verifier that is running. Only blindmark itself can give the last two: `afresh` compares every
    result with its own analysis of the records, and `tables` does so for an export's tables.
    """

    folder: Path
    manifest: Row
    rows: Callable[[str], Iterable[Row]]
    results: Callable[[], Row | None]
    exported: bool = True
    reveal: bool = True
    changes: Callable[[], list[str]] = list
    script: str = ""
    afresh: Callable[[Evidence, Faults], None] | None = None
    tables: Callable[[Evidence, Faults], None] | None = None

    def all_results(self) -> Row:
        results = self.results()
        if results is None:
            raise NotChecked("results are held back until every reader has handed in")
        return results

    def stated_tables(self) -> dict[str, Row]:
        names = (n for n in self.manifest["files"] if re.fullmatch(r"tables/[^/\\]*\.json", n))
        return {Path(n).stem: json.loads((self.folder / n).read_bytes()) for n in names}

    def scans(self) -> Iterator[tuple[str, Scan]]:
        flags = {"true": True, True: True, "false": False, False: False}
        for row in self.rows("scanned"):
            choice = int(row["choice"]) if row["choice"] else None
            hedged, cites = (
                flags.get(row.get("hedged")),
                flags.get(row.get("cites_own_site"), False),
            )
            yield row["id"], one_scan(row["screen"] or None, choice, hedged, cites)


class Scan(NamedTuple):
    """What the analysis says that a response's text amounts to. `choice` counts from 1."""

    screen: str | None
    choice: int | None
    hedged: bool | None
    cites: bool


# Most responses have the same scan, and the same marks, as many others: they share one object.
one_scan = lru_cache(4096)(Scan)
one_dict: Callable[[tuple[tuple[str, str], ...]], dict[str, str]] = lru_cache(4096)(dict)
one_time: Callable[[str], str] = lru_cache(16)(str)


class Kept:
    """A record's columns as attributes. A million of these are far smaller than dicts."""

    __slots__: tuple[str, ...] = ()

    def __init__(self, row: Row) -> None:
        for name in self.__slots__:
            value = row.get(name)
            if type(value) is str:
                value = one_time(value) if name in UNSHARED else sys.intern(value)
            setattr(self, name, value)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


class KeptAttempt(Kept):
    """Its text, and the columns that no figure reads, wait on the shelf."""

    __slots__ = (
        *["condition", "id", "is_blank", "item", "maker", "model", "options", "pk", "place"],
        *["repetition", "shelf", "status", "version", "withheld"],
    )
    SHELVED = {*CHAINS["attempts"][0].split(), "text", "detail"} - {*__slots__}

    def __getattr__(self, name: str) -> Any:
        if name not in self.SHELVED:
            raise AttributeError(name)
        return self.shelf.take(self.place).get(name)


class KeptMark(Kept):
    __slots__ = (*CHAINS["marks"][0].split(), "pk", "note", "slips", "answers", "withheld")


class KeptRow(Kept):
    __slots__ = (
        *SHEET_ROW[:3],
        *["reader", "batch", "attempt", "version", "key", "copy", "masked", "digest", "response"],
        *["more", "swapped", "runs"],
    )


def row_of(record: Kept) -> Any:
    """What a mark or a sheet's row is about: an attempt, or a pair's later and earlier ones."""
    return (record.attempt, int(record.key[17:])) if "/" in record.key else record.attempt


def by_reader(marks: Iterable[KeptMark]) -> dict[str, dict[Any, KeptMark]]:
    """The last of each reader's on each row. One who gave none has none."""
    found: dict[str, dict[Any, KeptMark]] = defaultdict(dict)
    for mark in marks:
        found[mark.reader][row_of(mark)] = mark
    return found


class Evidence:
    """The records, as the chain checks read them in, and what follows from them."""

    def __init__(self, source: Exhibits, shelf: Shelf) -> None:
        self.source, self.shelf = source, shelf
        self.manifest = source.manifest
        self.versions: dict[int, Row] = {}
        self.salts: dict[str, str] = {}
        self.attempts: dict[int, KeptAttempt] = {}
        self.marks: list[KeptMark] = []
        self.kept: dict[int, dict[str, str]] = {}
        self.pairs: dict[tuple[int, int], tuple[int, int]] = {}
        self.events: list[Row] = []
        self.links: dict[tuple[str, int], str] = {}
        self.pinned: set[tuple[str, int]] = set()

    def keep(self, table: str, row: Row) -> None:
        """A number that names another record is that record's own, and not a copy of it."""
        if table == "attempts":
            row = {**row, "text": row.get("text") or "", "is_blank": row.get("text") is None}
            place = self.shelf.put({name: row[name] for name in row.keys() & KeptAttempt.SHELVED})
            version = self.versions.get(row["version"], {"pk": row["version"]})["pk"]
            row |= {"shelf": self.shelf, "place": place, "version": version}
            self.attempts[row["pk"]] = KeptAttempt(row)
        elif table == "marks":
            marked = self.attempts.get(row.get("attempt", 0))
            self.marks.append(KeptMark({**row, "attempt": marked.pk} if marked else row))
        elif table == "kept":
            self.kept.setdefault(row["attempt"], {})[row["name"]] = row["value"]
        elif table == "pairs":
            self.pairs[max(row["a"], row["b"]), min(row["a"], row["b"])] = row["a"], row["b"]
        elif table == "items":
            self.versions[row["pk"]] = {**row, "item": json.loads(row["body"])}
            if "salt" in row:
                self.salts[row["id"]] = row["salt"]
        else:
            self.events.append({**row, "data": json.loads(row["data"])})
            heads = self.events[-1]["data"].get("heads", {})
            self.pinned |= {(name, head["rows"]) for name, head in heads.items()}
        if table == "events" or (table, row["pk"]) in self.pinned:
            self.links[table, row["pk"]] = row["link"]

    def salt_for(self, table: str, row: Row) -> str:
        if table in ("items", "events"):
            return str(row.get("salt"))
        return self.salts.get(row.get("item", ""), "")

    def may_withhold(self, table: str, row: Row) -> bool:
        """Text may go unchecked only under a sealed question, or where a gap in it is shown."""
        if "opaque" in row:
            return table == "events" and WITHHELD in row["data"]
        if table == "items" and "salt" not in row:
            return bool(json.loads(row["body"])["question"] == SEALED_QUESTION)
        return WITHHELD in compact(row) or ("item" in row and row["item"] not in self.salts)

    def name_of(self, table: str, row: Row) -> str:
        if table == "attempts":
            return f"response {row.get('id')} (attempt {row['pk']})"
        if table == "marks":
            marked = self.attempts.get(row.get("attempt", 0))
            about = f", response {marked.id}" if marked else ""
            return f"mark {row['pk']} (reader {row.get('reader')}{about})"
        if table in ("kept", "pairs"):
            return f"{'pair' if table == 'pairs' else 'kept cell'} {row['pk']}"
        if table == "items":
            return f"the question or key of item {row.get('id')}"
        return f"the {row.get('kind')} record (event {row['pk']})"

    def happened(self, *kinds: str) -> list[Row]:
        return [event for event in self.events if event["kind"] in kinds]

    def items_through(self, last: float) -> dict[str, Row]:
        return {each["id"]: each for pk, each in self.versions.items() if pk <= last}

    @cached_property
    def items(self) -> dict[str, Row]:
        return self.items_through(math.inf)

    @cached_property
    def settings(self) -> Row:
        settings, built_in = self.manifest["settings"], self.manifest["built_in"]
        return {**settings, **{key: {**built_in[key], **settings[key]} for key in built_in}}

    def part_of(self, condition: str) -> str:
        defined = self.settings["conditions"].get(condition, {})
        return str((not self.preferences and defined.get("rubric")) or self.settings["rubric"])

    @cached_property
    def asks(self) -> dict[str, KeptAttempt]:
        """Each ask's last attempt."""
        return {each.id: each for each in self.attempts.values()}

    @cached_property
    def answered(self) -> list[KeptAttempt]:
        """The asks that gave a response, in order of id."""
        return sorted(filter(self.is_response, self.asks.values()), key=lambda each: each.id)

    @cached_property
    def left_out(self) -> set[str]:
        """The models' own outcomes that are not scored: all, in a study begun before 0.3."""
        cut_off, every = self.settings.get("score_cut_off"), {"empty", "refused", "unreadable"}
        if "leave_out" in self.settings or (cut_off is None and not self.is_earlier):
            return set(self.settings.get("leave_out", ()))
        return every if cut_off else {*every, "cut_off"}

    @cached_property
    def is_earlier(self) -> bool:
        return bool(self.events[0]["kind"] != "start" if self.events else self.attempts)

    def is_response(self, ask: KeptAttempt) -> bool:
        if ask.status == "cut_off":
            return self.left_out.isdisjoint(["cut_off", "empty"] if ask.is_blank else ["cut_off"])
        if ask.is_blank:
            return ask.status in ("empty", "refused") and ask.status not in self.left_out
        return ask.status in ("ok", "refused")

    @cached_property
    def responses(self) -> list[KeptAttempt]:
        """Those that are scored."""
        return list(filter(self.counts, self.answered))

    @cached_property
    def piloted(self) -> set[Any]:
        return {row for event in self.happened("pilot") for row in rows_named(event)}

    def counts(self, ask: KeptAttempt) -> bool:
        return not self.items[ask.item]["unscored"] and ask.pk not in self.piloted

    def is_current(self, mark: KeptMark) -> bool:
        if mark.judge and self.version_of(mark.reader, mark.pk) != self.version_of(mark.reader):
            return False
        return bool(mark.key[:16] == self.items[self.attempts[mark.attempt].item]["key"])

    @cached_property
    def taken_up(self) -> list[Row]:
        """The versions of judges, the latest first."""
        return [event["data"] for event in self.happened("version")][::-1]

    def version_of(self, reader: str, pk: float = math.inf) -> int:
        """That of the judge which gave a mark, or else its present one."""
        own = (each for each in self.taken_up if each["reader"] == reader)
        return next((each["version"] for each in own if each["after"] < pk), 1)

    @cached_property
    def standing(self) -> dict[str, dict[Any, KeptMark]]:
        """Each reader's last blind verdict on each row, under its item's current key."""
        return by_reader(m for m in self.carried if not m.late and self.is_current(m))

    @cached_property
    def starts(self) -> list[int]:
        """How many attempts there were when each round after the first began."""
        return [event["data"]["before"]["attempts"] for event in self.happened("round")]

    @cached_property
    def reuse(self) -> list[Any]:
        """The round, reader, attempt and key of each row that an earlier mark stands for, that
        mark, and for a pair whether its left is the row's b."""
        last = {(e["data"]["round"], e["data"]["reader"]): e for e in self.happened("reuse")}
        return [
            (*whose, attempt, key, self.marks[pk - 1], turned)
            for whose, event in last.items()
            for attempt, key, pk, turned in event["data"]["rows"]
        ]

    @cached_property
    def carried(self) -> list[KeptMark]:
        """The marks, each followed by itself as that of every row which reuses it."""
        again = [
            KeptMark({n: getattr(mark, n) for n in mark.__slots__} | {"attempt": at, "key": key})
            for _, _, at, key, mark, _ in self.reuse
        ]
        if not again:
            return self.marks
        return sorted([*self.marks, *again], key=lambda mark: (mark.pk, mark.attempt))

    def is_reused(self, mark: KeptMark) -> bool:
        return mark is not self.marks[mark.pk - 1]

    def marks_on(self, response: KeptAttempt) -> dict[str, str]:
        given = (self.standing[reader].get(response.pk) for reader in self.settings["readers"])
        return one_dict(tuple((m.reader, m.mark) for m in given if m and m.mark is not None))

    def answers_of(self, mark: KeptMark | None) -> Row:
        """By criterion. What a reader left half done on a sheet is no answer."""
        if mark is None or (mark.mark is None and mark.entry is not None):
            return {}
        given = dict(json.loads(mark.answers)) if mark.answers else {"mark": mark.mark}
        first = self.marks[mark.pk - 1]
        if mark.entry and (row := self.masked_rows.get((mark.reader, first.attempt, first.key))):
            ask = self.attempts[mark.attempt]
            for each in self.settings["rubrics"][self.part_of(ask.condition)].get("criteria", ()):
                if kinds_in(each) and each["name"] in given:
                    # Only a row that has wording withheld is taken at its word.
                    runs = (row.digest is None and row.runs) or runs_of(row.response, ask.text)
                    given[each["name"]] = in_the_original(given[each["name"]], runs)
        if not (sides := as_sides(self.verdict_of(mark)[1])):
            return given
        return {n: renamed(v, sides) if n in self.preferences else v for n, v in given.items()}

    @cached_property
    def masked_rows(self) -> dict[tuple[str, int, str], KeptRow]:
        """Those on which a reader was not shown the original response."""
        return {(r.reader, r.attempt, r.key): r for r in self.issued if r.response}

    @cached_property
    def preferences(self) -> list[str]:
        return preferences_in(self.settings["rubrics"][self.settings["rubric"]])

    @cached_property
    def lefts(self) -> dict[tuple[str, int, str], str]:
        """Which of a pair's responses, a or b, each reader had on the left."""
        pairs = (row for row in self.issued if row.swapped is not None)
        lefts = {(row.reader, row.attempt, row.key): "ab"[row.swapped] for row in pairs}
        return lefts | {row[1:4]: "ab"[row[5]] for row in self.reuse if row[5] is not None}

    def verdict_of(self, mark: KeptMark | None) -> tuple[str | None, str | None]:
        """On a pair: a, b or tie, and which was shown first. An import says only the former."""
        if mark is None or mark.mark is None or mark.entry is None or "/" not in mark.key:
            return mark.mark if mark else None, None
        left = self.lefts[mark.reader, mark.attempt, mark.key]
        return renamed(mark.mark, as_sides(left)), left

    @cached_property
    def read_pairs(self) -> dict[tuple[int, int], tuple[int, int]]:
        """The pairs that are in the results."""
        scored = {each.pk for each in self.responses if self.pairs}
        held = self.pairs.items() if self.preferences else ()
        return {row: ab for row, ab in held if scored.issuperset(ab) and row not in self.piloted}

    @cached_property
    def issued(self) -> list[KeptRow]:
        return [KeptRow(row) for row in self.source.rows("issued")]

    @cached_property
    def masked(self) -> set[int]:
        """Of a pair, only a response that the reader did not see word for word."""
        found = set()
        for row in (each for each in self.issued if each.masked):
            if row.swapped is None:
                found.add(row.attempt)
            else:
                seen = {pane.get("content") for pane in json.loads(row.more)}
                found |= {pk for pk in row_of(row) if self.attempts[pk].text not in seen}
        for _, _, attempt, key, mark, _ in self.reuse:
            if "/" not in key and mark.entry and mark.attempt in found:
                found.add(attempt)
        return found.intersection(each.pk for each in self.responses)

    @cached_property
    def batches(self) -> dict[tuple[str, int], Row]:
        return {
            (e["data"]["reader"], e["data"]["batch"]): e["data"] for e in self.happened("batch")
        }

    def context_of(self, ask: KeptAttempt, version: Row) -> tuple[Row, dict[str, list[Row]]]:
        """A response's own columns and its item's, and the turns around it, by kind of pane."""
        kept = self.kept.get(ask.pk, {})
        every = json.loads(kept.get("messages", "[]"))
        system = [turn for turn in every if turn["role"] in ("system", "developer")]
        columns = {"system": "\n\n".join(turn["content"] for turn in system)}
        columns |= {**dict(version["item"].get("columns", ())), **kept}
        turns, place = [t for t in every if t not in system], {"role": "response", "content": ""}
        if place not in turns:  # then a single turn is only the question
            return columns, {"conversation": turns if turns[1:] else [], "sequel": []}
        at = turns.index(place)
        return columns, {"conversation": turns[:at], "sequel": turns[at + 1 :]}

    def shown(self, row: KeptRow) -> list[Any]:
        """What the reader saw, in the order of SHEET_ROW, and then any further panes."""
        item = self.versions[row.version]["item"]
        rubric = self.batches[row.reader, row.batch]["rubrics"][row.part]
        response = self.attempts[row.attempt].text if row.response is None else row.response
        facts = item["side_facts"] if rubric["side_facts"] else []
        fixed = [row.token, row.part, row.question, item["checked"], item["myth"], response, facts]
        return [*fixed, *json.loads(row.more or "[]")]

    @cached_property
    def has_sealed(self) -> bool:
        return any("sealed" in each["item"]["tags"] for each in self.versions.values())

    @cached_property
    def sealed(self) -> set[str]:
        """The items that were tagged so, and have not been retired since."""
        retired = {e["data"]["item"]: e["data"]["items"] for e in self.happened("retirement")}
        named = {pk: (v["id"], wording_of(v)) for pk, v in self.versions.items()}
        published = {each for pk, each in named.items() if pk <= retired.get(each[0], 0)}
        tagged = (pk for pk, v in self.versions.items() if "sealed" in v["item"]["tags"])
        return {named[pk][0] for pk in tagged if named[pk] not in published}

    def is_quoted(self, quote: str, original: str) -> bool:
        """Word for word, but for what is visibly withheld in a study with sealed questions."""
        if quote == original or not self.has_sealed:
            return quote == original
        return quote == SEALED_QUESTION or (WITHHELD in quote and is_masking_of(quote, original))

    def is_question(self, quote: str, ask: KeptAttempt) -> bool:
        item = self.versions[ask.version]["item"]
        wordings = (untagged(item[key]) for key in ("question", "leading") if item[key])
        return any(self.is_quoted(quote, wording) for wording in wordings)

    @cached_property
    def results(self) -> Row:
        """Without the quotes, which are the bulk of them."""
        return {key: each for key, each in self.source.all_results().items() if key not in QUOTED}

    @cached_property
    def scanned(self) -> dict[str, Scan]:
        scans = self.source.scans() if self.results else ()
        return {ask.id if (ask := self.asks.get(id)) else id: scan for id, scan in scans}


def rows_named(event: Row) -> list[Any]:
    """Those of a pilot, as `row_of` gives them."""
    named = (tuple(map(int, name.split("/"))) for name in event["data"]["rows"])
    return [row if len(row) > 1 else row[0] for row in named]


def wording_of(version: Row) -> Any:
    """An export numbers a sealed question's wordings, so that a rewording still shows."""
    return version.get("wordings", [version["item"]["question"]])[0]


def chain_check(table: str, noun: str) -> Callable[[Evidence, Faults], str]:
    """A link is the SHA-256 of the link before it, the row, and a digest of its private values."""
    public, private = (names.split() for names in CHAINS[table])
    floats = [at for at, name in enumerate(public, 1) if name in ("cost", "seconds")]

    def link_of(row: Row, before: str, salt: str) -> str:
        hashed: list[Any] = [row["pk"], *map(row.get, public), row.get("withheld")]
        for at in floats:
            hashed[at] = None if hashed[at] is None else repr(float(hashed[at]) + 0.0)
        # A mark's answers are hashed only where it has some.
        hidden = [row.get(name) for name in private if name != "answers" or name in row]
        if "withheld" not in row and hidden.count(None) < len(hidden):
            hashed[-1] = sha(salt + compact(hidden))
        return sha(before + compact(hashed))

    def check(study: Evidence, found: Faults) -> str:
        last, link, seldom = 0, "", table in ("kept", "pairs")
        for row in () if seldom and study.manifest["format"] == 1 else study.source.rows(table):
            if row["pk"] != last + 1:
                found.fail(f"{noun} {last + 1} was deleted or moved")
            elif ("withheld" in row or "opaque" in row) and not study.may_withhold(table, row):
                found.fail(f"{study.name_of(table, row)} was altered, and passed off as sealed")
            elif row.get("opaque"):
                found.skip("records that quote a sealed question")
            elif row["link"] != link_of(row, link, study.salt_for(table, row)):
                found.fail(f"{study.name_of(table, row)} was altered")
            elif row.get("withheld"):
                found.skip("the text of records about sealed questions")
            last, link = row["pk"], row["link"]
            study.keep(table, row)
        head = study.manifest["heads"].get(table, {"rows": 0, "link": ""})
        if last < head["rows"]:
            found.fail(f"{noun} {last + 1} was deleted: there were {head['rows']:,}")
        elif head != {"rows": last, "link": link}:
            found.fail(f"the chain does not end where it should, at {noun} {head['rows']}")
        return f"{count(last, noun)} in an unbroken hash chain" if last or not seldom else ""

    return check
