"""An open store, with the study that it belongs to."""

import gc
import hmac
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from blindmark.db.migrate import migrate
from blindmark.files.sqlite import plain_errors, transaction
from blindmark.sheets.codec import Key, unmasked_answers
from blindmark.sheets.offsets import Runs
from blindmark.study.settings import Study
from blindmark.study.statuses import scored_endings

STORE_FILE = "study.db"
_MOST_SALTS = 20_000  # kept in memory

_KEY = Key()
_IS_EARLIER = """(coalesce((SELECT kind <> 'start' FROM events WHERE pk = 1),
    EXISTS (SELECT 1 FROM attempts)))"""
# `unmasked` is the marks, with any offsets from a sheet turned into those of the original text.
# `heeded` is those, less those of a judge's versions other than its present one.
# `carried` is those, and each that is `reused` once more as the mark of a later round's row.
# `unshuffled` gives each verdict its row's serial as `subject`, and says of a pair from a sheet
# whether it was `turned`, with b on the left.
# `blind` has each reader's last verdict on a row that was not late, under each key. It stands if
# that key is still the item's. `mark` is NULL where it was undone or is only a note.
_WHICH_MARK_STANDS = f"""
    CREATE TEMP VIEW taken_up AS
        SELECT pk, json_extract(data, '$.reader') AS reader, json_extract(data, '$.after') AS after,
            json_extract(data, '$.version') AS version
        FROM events WHERE kind = 'version';
    CREATE TEMP VIEW unmasked AS
        SELECT pk, attempt, reader, key, mark, flagged, late, judge, entry, at, seconds, note,
            slips, detail, CASE WHEN answers IS NOT NULL AND entry IS NOT NULL THEN coalesce((
                SELECT unmasked_answers(
                    condition, issued.pk, marks.answers, response, coalesce(text, ''))
                FROM issued CROSS JOIN attempts ON attempts.pk = issued.attempt
                WHERE (reader, attempt, key) = (marks.reader, marks.attempt, marks.key)
                    AND response IS NOT NULL
            ), answers) ELSE answers END AS answers
        FROM marks;
    CREATE TEMP VIEW heeded AS SELECT * FROM unmasked AS marks WHERE judge IS NULL OR (
        SELECT version FROM taken_up WHERE reader = marks.reader AND after < marks.pk
        ORDER BY pk DESC) IS (
        SELECT version FROM taken_up WHERE reader = marks.reader ORDER BY pk DESC);
    CREATE TEMP VIEW unshuffled AS
        SELECT *, CASE WHEN {_KEY.is_pair} THEN (
                SELECT pk FROM pairs WHERE max(a, b) = +attempt AND min(a, b) = +{_KEY.earlier}
            ) ELSE attempt END AS subject,
            CASE WHEN reused THEN was_turned WHEN {_KEY.is_pair} AND entry IS NOT NULL THEN (
                SELECT swapped FROM issued
                WHERE (reader, attempt, key) = (this.reader, this.attempt, this.key)
            ) END AS turned
        FROM carried AS this;
    CREATE TEMP VIEW blind AS
        SELECT * FROM unshuffled AS this WHERE NOT late AND NOT EXISTS (
            SELECT 1 FROM heeded WHERE reader = this.reader AND attempt = this.attempt
                AND pk > this.pk AND key = this.key AND NOT late);
    CREATE TEMP VIEW standing AS
        SELECT blind.*, attempts.item FROM blind
        CROSS JOIN attempts ON attempts.pk = blind.attempt
        WHERE {Key("blind.key").of_item} = (
            SELECT key FROM items WHERE id = attempts.item ORDER BY pk DESC);
"""
_OWN = "SELECT *, 0 AS reused, NULL AS was_turned FROM heeded"
_AND_REUSED = """
    UNION ALL SELECT pk, link.attempt, link.reader, link.key, mark, flagged, late, judge, entry, at,
        seconds, note, slips, detail, answers, 1, turned
    FROM links AS link CROSS JOIN heeded ON pk = first
"""
_LINKS = """
    INSERT INTO links SELECT reader, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
        json_extract(value, '$[2]'), json_extract(value, '$[3]')
    FROM (SELECT max(pk), json_extract(data, '$.reader') AS reader, data FROM events
        WHERE kind = 'reuse' GROUP BY reader, json_extract(data, '$.round')),
        json_each(data, '$.rows')
"""
# `subjects` has whatever can be looked at as one row, choices and unscored responses included.
_EVERY_ATTEMPT = "SELECT pk AS serial, pk AS a, NULL AS b FROM attempts"
_EVERY_PAIR = "SELECT pk AS serial, a, b FROM pairs"
# `markable` has a row for each thing to be marked, and `serial` counts them as they come. A pair
# is the row of its later response, with the earlier one as `other`. `a` and `b` are its responses.
_SINGLY = "SELECT *, pk AS serial, NULL AS other, pk AS a, NULL AS b FROM open_responses"
_IN_PAIRS = f"""
    SELECT row.pk, id, item, version, model, condition, text, key_version,
        {_KEY.of_row("min(a, b)")} AS key, pairs.pk AS serial, min(a, b) AS other, a, b
    FROM open_responses AS row CROSS JOIN pairs ON max(a, b) = +row.pk
    WHERE EXISTS (SELECT 1 FROM responses WHERE pk = min(a, b))
"""
# Rows that are `due` are those of an open pilot round, or else all that no round has used.
# `withdrawn` rows were issued, and have been dealt to someone else since.
_WHAT_IS_DUE = f"""
    CREATE TEMP VIEW piloted AS
        SELECT value AS name, events.pk AS round FROM events, json_each(data, '$.rows')
        WHERE kind = 'pilot';
    CREATE TEMP VIEW due AS SELECT * FROM markable WHERE
        CASE (SELECT kind FROM events WHERE kind IN ('pilot', 'pilot_end') ORDER BY pk DESC)
        WHEN 'pilot' THEN {_KEY.name("pk")} IN (
            SELECT name FROM piloted WHERE round = (SELECT max(round) FROM piloted))
        WHEN 'pilot_end' THEN {_KEY.name("pk")} NOT IN (SELECT name FROM piloted)
        ELSE 1 END;
    CREATE TEMP VIEW withdrawn AS SELECT value FROM json_each(
        (SELECT data FROM events WHERE kind = 'deal' ORDER BY pk DESC), '$.withdrawn');
"""
# Holds for the asks and responses that are in the results.
COUNTED = f"""(item NOT IN (SELECT id FROM current_items WHERE unscored)
    AND pk NOT IN (SELECT CAST(name AS INTEGER) FROM piloted WHERE NOT {Key("name").is_pair}))"""

# The views `subjects` and `markable`, by how many responses a row has.
_ROWS_OF = {1: (_EVERY_ATTEMPT, _SINGLY), 2: (_EVERY_PAIR, _IN_PAIRS)}


class Store(AbstractContextManager["Store"]):
    """`study.db`, made on first use. Commands get one from `blindmark.actions.study.open_store`."""

    def __init__(self, folder: Path, study: Study) -> None:
        self.folder = folder
        self.study = study
        self.path = folder / STORE_FILE
        # What was noticed while opening, for the command to pass on to the user.
        self.warnings: list[str] = []
        self.plan_changed = False
        # Whether past pilots' rows are being read again, for a judge to be tuned on them.
        self.in_pilots = False
        # The files in `sheets/` that could not be collected.
        self.refused: list[Path] = []
        self.salt = lru_cache(_MOST_SALTS)(self._salt)
        with plain_errors(self.path):
            self.conn = sqlite3.connect(
                self.path, isolation_level=None, timeout=120, check_same_thread=False
            )
            try:
                migrate(self.conn, self.path)
                self._set_up()
            except BaseException:
                self.close()
                raise

    def _set_up(self) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            self.conn.execute(f"PRAGMA {pragma}")
        identity = self.conn.execute("SELECT study, secret, pepper FROM identity").fetchone()
        self.id: str = identity[0]
        self.secret: str = identity[1]
        self._pepper = bytes.fromhex(identity[2])
        self.take_rule()
        rubric_of, part_of = self.study.rubric_of, self.study.part_of
        subjects, markable = _ROWS_OF[self.study.main_rubric.responses]
        # By issued row, where this is an export's copy and its texts are partly withheld.
        self.runs = runs = dict[int, Runs]()
        self.conn.create_function(
            "unmasked_answers",
            5,
            lambda name, pk, *said: unmasked_answers(
                rubric_of(part_of(name)), runs.get(pk, ()), *said
            ),
        )
        self.conn.executescript(f"""
            CREATE TEMP VIEW open_responses AS
                SELECT responses.*, item.key, item.pk AS key_version
                FROM responses CROSS JOIN current_items AS item ON item.id = responses.item
                WHERE options IS NULL AND NOT item.unscored;
            CREATE TEMP VIEW subjects AS {subjects};
            CREATE TEMP VIEW markable AS {markable};
            {_WHICH_MARK_STANDS}
            {_WHAT_IS_DUE}
            CREATE TEMP TABLE links (reader TEXT, attempt INTEGER, key TEXT, first INTEGER,
                turned INTEGER, UNIQUE (reader, attempt, key));
        """)
        self.load_reuse()

    def load_reuse(self) -> None:
        """Index the reuse that is on record. A study that has none keeps the quicker view."""
        self.conn.execute("DELETE FROM links")
        reused = _AND_REUSED if self.conn.execute(_LINKS).rowcount else ""
        self.conn.execute("DROP VIEW IF EXISTS carried")
        self.conn.execute(f"CREATE TEMP VIEW carried AS {_OWN} {reused}")

    def take_rule(self) -> None:
        """Settle which asks are responses. That depends on the study file, so it is not stored."""
        earlier = self.is_earlier
        if earlier and self.study.score_cut_off is False:  # its default then, and not in its seal
            self.study = msgspec.structs.replace(self.study, score_cut_off=None)
        self.left_out = self.study.left_out(earlier=earlier)
        self.scored = scored_endings(self.left_out)
        endings = ", ".join(f"('{status}', {has_text})" for status, has_text in self.scored)
        self.is_scored = f"(status = 'ok' OR (status, text IS NOT NULL) IN (VALUES {endings}))"
        names = self.conn.execute("SELECT name FROM pragma_table_info('asks') WHERE name <> 'text'")
        self.conn.executescript(f"""
            DROP VIEW IF EXISTS responses;
            CREATE TEMP VIEW responses AS
                SELECT {", ".join(name for (name,) in names)}, coalesce(text, '') AS text
                FROM asks WHERE {self.is_scored};
        """)

    def writing(self) -> AbstractContextManager[None]:
        """A block whose writes all land, or none do. Nested blocks join the outer one."""
        return transaction(self.conn, self.path)

    @contextmanager
    def one_moment(self) -> Iterator[None]:
        """Reads that all see the same state, though a runner or a reader may be writing."""
        self.conn.execute("SAVEPOINT moment")
        try:
            yield
        finally:
            if self.conn.in_transaction:
                self.conn.execute("RELEASE moment")

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Keep the indexes in memory, and stop Python searching millions of rows for cycles."""
        if not self.conn.in_transaction:
            # Earlier writes left in the log would pin it on the disk, should this work fill that.
            self.conn.execute("PRAGMA wal_checkpoint(PASSIVE)")
        cache, collecting = self.one("PRAGMA cache_size"), gc.isenabled()
        self.conn.execute("PRAGMA cache_size = -262144")
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                gc.enable()
            self.conn.execute(f"PRAGMA cache_size = {cache}")

    def one(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.conn.execute(query, values).fetchone()
        return row[0] if row else None

    def length(self, table: str) -> int:
        """How many rows an append-only table has."""
        return int(self.one(f"SELECT coalesce(max(pk), 0) FROM {table}"))

    @property
    def is_earlier(self) -> bool:
        """Whether a release before 0.3 began the study, which then keeps that release's rules."""
        return bool(self.one(f"SELECT {_IS_EARLIER}"))

    def last_serial(self) -> int:
        """No row that is markable now has a higher `serial`, and every later one has."""
        return int(self.one("SELECT coalesce(max(serial), 0) FROM subjects"))

    def _salt(self, name: str) -> str:
        """The salt for the digests of the item with this id, so that its text cannot be guessed."""
        return hmac.new(self._pepper, name.encode(), "sha256").hexdigest()[:32]

    def seen(self, name: str) -> str | None:
        """What was noted when some slow work was last done, such as the digest of a file."""
        digest: str | None = self.one("SELECT digest FROM seen WHERE name = ?", name)
        return digest

    def has_seen(self, start: str) -> bool:
        """Whether anything was noted under a name that starts so."""
        return bool(self.one("SELECT 1 FROM seen WHERE name BETWEEN ?1 AND ?1 || '~'", start))

    def see(self, name: str, digest: str) -> None:
        with self.writing():
            self.conn.execute("REPLACE INTO seen VALUES (?, ?)", (name, digest))

    def close(self) -> None:
        self.conn.close()

    def __exit__(self, *_: object) -> None:
        self.close()
