"""The store's rows as plain data, with whatever repeats a sealed question withheld."""

import hmac
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from blindmark.db import chain
from blindmark.db.blindfold import Unblinded
from blindmark.db.changes import rubrics_of
from blindmark.db.events import Kind, event_salt
from blindmark.db.items import all_versions
from blindmark.db.kept import MESSAGES
from blindmark.db.pictures import pictures_of
from blindmark.sheets.codec import Key
from blindmark.sheets.offsets import aligned
from blindmark.study.items import Item
from blindmark.study.secrecy import SEALED_QUESTION, WITHHELD, Secrets
from blindmark.text import pictures_in

Record = dict[str, Any]
TABLES = ("items", "attempts", "marks", "kept", "pairs", "events", "issued")

_PROSE = ("text", "response", "note", "question", "response_a", "response_b")
_KEY_LISTS = ("options", "slips")
# A question can sit in these in any encoding, so they are withheld whole.
_RAW = ("reasoning", "detail", "request", "headers", "reply")
_SETTINGS = ("model", "max_tokens", "max_completion_tokens")
_QUERIES = {
    "attempts": "SELECT * FROM attempts ORDER BY pk",
    "marks": "SELECT marks.*, item FROM marks LEFT JOIN attempts ON attempts.pk = attempt"
    " ORDER BY marks.pk",
    "kept": "SELECT kept.*, item FROM kept LEFT JOIN attempts ON attempts.pk = attempt"
    " ORDER BY kept.pk",
    "pairs": "SELECT *, NULL AS item FROM pairs ORDER BY pk",
    "issued": "SELECT issued.*, item, text FROM issued LEFT JOIN attempts ON attempts.pk = attempt"
    " ORDER BY issued.pk",
}
# Of a pair, the id of the earlier response.
_OTHER = f"(SELECT id FROM attempts WHERE pk = {Key().earlier}) AS other"
_WITH_ASK = f"""SELECT marks.*, id, item, {_OTHER}
    FROM {{}} AS marks CROSS JOIN {{}} AS ask ON ask.pk = attempt"""
_ISSUED = "FROM issued CROSS JOIN attempts ON attempts.pk = attempt"
# What an export's spreadsheets are made from. Each has an `item` column.
_LISTS = {
    "responses": "SELECT pk, id, item, model, maker, condition, repetition, status,"
    " text AS response, options, app, plan, served_model, web_search, at, seconds"
    " FROM asks ORDER BY pk",
    "attempts": f"SELECT {chain.COLUMNS['attempts'][0].replace(' ', ', ')}, detail FROM attempts"
    " ORDER BY pk",
    "marks": f"""{_WITH_ASK.format("carried", "asks")}
        WHERE reader IN (SELECT value FROM json_each(?)) AND NOT {Key().is_pair}
            AND CAST(attempt AS TEXT) NOT IN (SELECT name FROM piloted)
            AND CASE WHEN late THEN key = (SELECT key FROM items WHERE id = item ORDER BY pk DESC)
                ELSE (marks.pk, attempt) IN (SELECT pk, attempt FROM standing)
                    AND (mark IS NOT NULL OR note IS NOT NULL OR flagged
                        OR answers IS NOT NULL AND entry IS NULL) END
        ORDER BY marks.pk, attempt""",
    "mark_history": f"{_WITH_ASK.format('marks', 'attempts')} ORDER BY marks.pk",
    "key": "SELECT reader, batch, token, id, item, model, condition, repetition, masked, swapped,"
    f" {_OTHER} {_ISSUED} ORDER BY issued.pk",
    "sheet": "SELECT batch, token, part, question, coalesce(response, text, '') AS response,"
    " item,"
    f" more, issued.version {_ISSUED} WHERE reader = ? ORDER BY issued.pk",
    "pairs": """
        SELECT pairs.pk, one.item, one.id AS id_a, other.id AS id_b, one.model AS model_a,
            other.model AS model_b, one.text AS response_a, other.text AS response_b
        FROM pairs CROSS JOIN attempts AS one ON one.pk = a
        CROSS JOIN attempts AS other ON other.pk = b ORDER BY pairs.pk""",
    "kept": "SELECT attempt, name, value, item FROM kept"
    " CROSS JOIN attempts ON attempts.pk = attempt ORDER BY attempt",
}


class Records:
    """Reads a row at a time. With no `secrets`, everything is given as it is stored."""

    def __init__(self, seen: Unblinded, secrets: Secrets) -> None:
        self.seen, self.store, self.secrets = seen, seen.store, secrets

    def select(self, name: str, *values: object) -> Iterator[Record]:
        """The publishable form of one of the lists: "marks" takes readers, and "sheet" a reader."""
        rows = self._stored(_LISTS[name], *values)
        return map(self._published, rows) if self.secrets else rows

    def fills(self, table: str, column: str) -> bool:
        return bool(self.store.one(f"SELECT 1 FROM {table} WHERE {column} IS NOT NULL LIMIT 1"))

    def table(self, name: str) -> Iterator[Record]:
        """One of TABLES, without its nulls.

        A chained row from which anything is withheld has `withheld`: the digest of its private
        values, which keeps its link checkable.
        """
        make = {"items": self._items, "events": self._events, "issued": self._issued}.get(name)
        for row in make() if make else self._chained(name):
            yield {column: value for column, value in row.items() if value is not None}

    def pictures(self) -> Iterator[Record]:
        """Those that the records name, as they may be published."""
        if not self.fills("pictures", "hash"):
            return
        places = {"items": "body", "attempts": "text", "kept": "value"}
        texts = (row.get(column, "") for name, column in places.items() for row in self.table(name))
        for name in sorted({name for text in texts for name in pictures_in(text)}):
            if data := pictures_of(self.store)(name):
                yield {"hash": name, "data": data}

    def item(self, item: Item) -> Item:
        """The item as it may be published. Its key stays, because results are scored by it."""
        if not self.secrets:
            return item

        def key(text: str) -> str:
            return self._key_text(text, item.id)

        def cell(name: str, text: str) -> str:
            is_read = name in self.store.study.fed
            return self.secrets.withhold_cell(text, item.id) if is_read else key(text)

        def wording(text: str) -> str:
            return SEALED_QUESTION if text and item.id in self.secrets else key(text)

        return replace(
            item,
            question=wording(item.question),
            leading=wording(item.leading),
            checked=key(item.checked),
            myth=key(item.myth),
            source=key(item.source),
            distractors=tuple(map(key, item.distractors)),
            side_facts=tuple(map(key, item.side_facts)),
            columns=tuple((name, cell(name, text)) for name, text in item.columns),
            checked_patterns=tuple(each for each in item.checked_patterns if key(each) == each),
            myth_patterns=tuple(each for each in item.myth_patterns if key(each) == each),
        )

    def _key_text(self, text: str, item: str) -> str:
        """Withheld options are told apart by a tag, so that a choice can still be scored."""
        shown = self.secrets.withhold(text, item)
        if shown == text:
            return text
        tag = hmac.new(self.store.salt(f"\ntag {item}").encode(), text.encode(), "sha256")
        return f"{shown} #{tag.hexdigest()[:6]}"

    def _stored(self, query: str, *values: object) -> Iterator[Record]:
        cursor = self.store.conn.execute(query, values)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)

    def _published(self, row: Record) -> Record:
        item, shown = row["item"], dict(row)
        for column in filter(row.get, _PROSE):
            shown[column] = self.secrets.withhold(row[column], item)
        for column in filter(row.get, _KEY_LISTS):
            listed = json.loads(row[column])
            if (keyed := [self._key_text(each, item) for each in listed]) != listed:
                shown[column] = json.dumps(keyed)
        for column in filter(row.get, _RAW):
            if item in self.secrets or self.secrets.withhold(row[column]) != row[column]:
                shown[column] = _settings_of(row[column]) if column == "request" else WITHHELD
        if "value" in row and row["name"] != MESSAGES:
            shown["value"] = self.secrets.withhold_cell(row["value"], item)
        for column in filter(
            row.get, ("more", *(["value"] if row.get("name") == MESSAGES else []))
        ):
            nested = json.loads(row[column])
            if (public := self.secrets.withhold_within(nested, item)) != nested:
                shown[column] = json.dumps(public, ensure_ascii=False)
        if item in self.secrets and "question" in row:
            shown["question"] = SEALED_QUESTION
        return shown

    def _chained(self, table: str) -> Iterator[Record]:
        for row in self._stored(_QUERIES[table]):
            shown = self._published(row) if self.secrets else row
            if shown != row or row["item"] in self.secrets:
                shown["withheld"] = _digest(table, self.store.salt(row["item"]), row)
            yield shown

    def _issued(self) -> Iterator[Record]:
        """A sheet row's digest has no secret salt, so it would confirm a guess.

        Offsets cannot be traced through withheld wording, so such a row has its texts' `runs`.
        """
        rubrics = rubrics_of(self.store.study).values()
        is_placed = any(each.is_placed for rubric in rubrics for each in rubric.criteria)
        versions = all_versions(self.store).values() if self.secrets else ()
        touched = {each.item.id for each in versions if self.item(each.item) != each.item}
        for row in self._stored(_QUERIES["issued"]):
            shown = self._published(row) if self.secrets else row
            if shown != row or row["item"] in touched:
                shown["digest"] = None
                if is_placed and row["response"]:
                    shown["runs"] = aligned(row["response"], row["text"] or "")
            yield shown | {"text": None}

    def _items(self) -> Iterator[Record]:
        """A sealed question's `wordings` are the first versions with its question and leading."""
        first: dict[tuple[str, str, str], int] = {}
        for row in self._stored("SELECT * FROM items ORDER BY pk"):
            salt = self.store.salt(row["id"])
            item = msgspec.json.decode(row["body"], type=Item) if self.secrets else None
            if item and (item.id in self.secrets or self.item(item) != item):
                body = msgspec.json.encode(self.item(item)).decode()
                row |= {"body": body, "withheld": _digest("items", salt, row)}
            if item and item.id in self.secrets:
                wordings = ((item.id, key, getattr(item, key)) for key in ("question", "leading"))
                row["wordings"] = [first.setdefault(each, row["pk"]) for each in wordings]
            yield row | {"salt": None if row["id"] in self.secrets else salt}

    def _events(self) -> Iterator[Record]:
        for row in self._stored("SELECT * FROM events ORDER BY pk"):
            salt, data = event_salt(self.store, row["pk"]), json.loads(row["data"])
            private = self._private_part(row, data)
            if private != row["private"]:
                row |= {"private": private, "withheld": _digest("events", salt, row)}
            elif private is not None:
                row["salt"] = salt
            # This happens only where a question was quoted first and sealed afterwards.
            if (shown := self.secrets.withhold_within(data)) != data:
                row |= {"data": json.dumps(shown), "opaque": True}
            yield row

    def _private_part(self, row: Record, data: Record) -> str | None:
        private: str | None = row["private"]
        if private is None or not self.secrets:
            return private
        if row["kind"] != Kind.COMMENT:
            return WITHHELD
        item = self.store.one("SELECT item FROM attempts WHERE id = ?", data.get("id"))
        return self.secrets.withhold(private, item)


def _settings_of(request: str) -> str:
    """A request with only what the results draw on: the model asked for, and its token cap."""
    try:
        sent = dict(json.loads(request))
    except (ValueError, TypeError):
        return WITHHELD
    kept = {key: sent[key] for key in _SETTINGS if isinstance(sent.get(key), str | int)}
    return json.dumps(kept | {"messages": WITHHELD})


def _digest(table: str, salt: str, row: Record) -> str | None:
    values = [row[column] for column in chain.COLUMNS[table][1].split()]
    return chain.private_digest(salt, values, table)
