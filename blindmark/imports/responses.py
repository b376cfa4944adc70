"""Importing a table of responses, with any columns of marks."""

import json
from array import array
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from operator import itemgetter

from blindmark.db.attempts import UNKNOWN_MODEL, Attempt, add_attempts
from blindmark.db.imports import Group
from blindmark.db.items import Version
from blindmark.db.kept import MESSAGES, SYSTEM, kept_names, name_of
from blindmark.db.pictures import add_picture
from blindmark.db.rounds import arriving_round
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.picture_cells import PictureCells, may_hold_picture
from blindmark.files.tables.cells import NO_VALUE, label
from blindmark.files.tables.columns import KEPT, Row
from blindmark.files.tables.layout import Rows
from blindmark.imports.asks import AskPlace, AskPlacer
from blindmark.imports.items import Questions
from blindmark.imports.kept import Conversations, Keeper
from blindmark.imports.outcome import ImportCounts, importing, name_was_imported, was_imported
from blindmark.imports.response_rows import ReplyReader, ResponseRow
from blindmark.imports.rounds import id_in_round, names_in_round
from blindmark.imports.sources import Opened
from blindmark.imports.verdicts import Target, Verdicts
from blindmark.sheets.transcripts import Transcript
from blindmark.study.items import SEALED, UNSCORED
from blindmark.study.scans.reasoning import split_reasoning
from blindmark.text import count, first_few, fold, now, shell_word

# Rows are written a thousand or two at a time, or fewer if they are long. Sizes are in characters.
_BATCH_SIZE, _ROW_SIZE = 4_000_000, 2_000
_REPEATING = (("item", "question", "checked", "myth", "tags"), ("model", "maker", "condition"))
_GROUPING = ("model", "condition")
_WORDS = ("response", "checked", "myth", "model", "condition")


def add_responses(store: Store, opened: Opened) -> ImportCounts:
    with importing(store, opened, "responses") as outcome:
        intake = Intake(store, opened, outcome)
        verdicts = intake.verdicts or None
        opened.mapping.table.rows = intake.sifted(opened.mapping.table.rows)
        for number, row in intake.foreseen(opened.mapping.rows()):
            outcome.rows += 1
            try:
                target = intake.take(number, row)
                for cell in verdicts.cells(row) if verdicts else ():
                    intake.verdicts.add(number, target, cell, row)
            except BadInput as error:
                raise opened.mapping.table.blame(error, number) from None
        intake.finish()
        if opened.options.new_run is None and (doubt := intake.asks.doubt()):
            raise BadInput(doubt.cause, where=opened.mapping.table.path, fix=doubt.fix)
    return outcome


def _is_error(cell: str) -> bool:
    return len(cell) < 9 and cell.lower() in NO_VALUE


class Intake:
    """Takes rows in as attempts. With `merge_copies`, rows that say the same are one response."""

    def __init__(
        self, store: Store, opened: Opened, outcome: ImportCounts, *, merge_copies: bool = False
    ) -> None:
        mapping, split = opened.mapping, opened.options.split_reasoning
        mapping.require("response", MESSAGES, fix='Say which it is: --col "response=HEADER"')
        fix = "Say which holds the item's id or wording: --col item=HEADER"
        mapping.require("item", "question", MESSAGES, fix=fix)
        self._copies: dict[int, int] | None = {} if merge_copies else None
        self._size = 0  # of what is waiting
        self._split = not mapping.table.is_export if split is None else split
        self._mapping, self.verdicts, self._outcome = mapping, Verdicts(store, opened), outcome
        self._store = store
        self._waiting: list[Attempt] = []
        self._before = store.length("attempts")
        self._numbers = array("q")  # the row behind each new attempt
        literal = opened.options.literal
        self._conversations = talks = Conversations(mapping, store.study.show, literal=literal)
        self._replies = ReplyReader(store, mapping, split=self._split, converses=bool(talks))
        self._questions = Questions(store, mapping)
        self._options = options = opened.options
        self._is_again = bool(self._before) and was_imported(store, mapping.table)
        self.asks = AskPlacer(
            store, self.save, self._origin, new_run=bool(options.new_run) and not self._is_again
        )
        self._is_exact = bool(mapping.table.tool) or mapping.table.is_export
        self._makers = {model.name: model.maker for model in store.study.models}
        self._keeper = Keeper(store, mapping, is_again=self._is_again)
        keep = partial(add_picture, store)
        self._pictures = PictureCells(mapping, store.study.show, keep, literal=options.literal)
        mapping.table.notes += self._pictures.left_out()
        self._ahead: deque[tuple[ResponseRow, Version]] = deque()
        self._names: dict[str, str] = {}  # of models, in this round
        self._at = now()
        self._endings = Counter[tuple[str, bool]]()
        self._filled = set[str]()
        self._blank: dict[str, list[int]] = {n: [] for n in _GROUPING if n in mapping.columns}
        self._respelt: dict[Group, list[tuple[int, str]]] = {}  # rows, with their own spelling

    def foreseen(self, rows: Iterable[tuple[int, Row]]) -> Iterable[tuple[int, Row]]:
        """After a look, read the rows ahead, to tell which models are answering again."""
        store, mapping = self._store, self._mapping
        if self._options.new_run is not None or arriving_round(store) == 1:
            return rows
        rows = list(rows)
        for number, row in rows:
            try:
                self._ahead.append(self._read(row))
            except BadInput as error:
                raise mapping.table.blame(error, number) from None
        adds, named = bool(mapping.kept or self.verdicts), name_was_imported(store, mapping.table)
        self._names = names_in_round(
            store,
            ((version.item.id, reply) for reply, version in self._ahead),
            is_old=self._is_again or (adds and named),
            is_fresh=not (adds or named or mapping.table.is_export),
        )
        return rows

    def _read(self, row: Row) -> tuple[ResponseRow, Version]:
        transcript = self._conversations.unfold(row) if self._conversations else None
        if transcript:
            row[KEPT + MESSAGES] = transcript.as_json
            if not row.get("question", "").strip():
                row["question"] = self._wording(row, transcript)
        self._pictures.place(row)
        reply = self._replies.read(row)
        if self._is_again and self._options.new_run:
            reply.repetition = None  # its own numbers went in after the earlier runs'
        version = self._questions.take(row, reply.options)
        if turns := row.get(KEPT + MESSAGES):
            placed = Transcript.from_json(turns).beside(version.item.question)
            row[KEPT + MESSAGES] = placed.as_json
        return reply, version

    def sifted(self, rows: Rows) -> Rows:
        """Take each row that is plainly new, and pass the rest on, to be given to `take`.

        A large file names the same items and models again and again, and `take` checks each once.
        """
        columns = self._mapping.columns
        of_item, of_model = ([columns[n] for n in each if n in columns] for each in _REPEATING)
        own = columns.keys() - {*_REPEATING[0], *_REPEATING[1]}
        fixed = self._mapping.fixed.keys() - {*_REPEATING[1]}
        if own != {"id", "response"} or fixed or self._before or self._conversations or not of_item:
            yield from rows
            return
        pick, item_in = itemgetter(columns["id"], columns["response"]), itemgetter(*of_item)
        model_in = itemgetter(*of_model) if of_model else len  # which is the same for every row
        items: dict[object, tuple[str, int]] = {}
        models: dict[object, tuple[str, str | None, str]] = {}
        for row in rows:
            number, cells = row
            (id, text), item, by = (
                pick(cells),
                items.get(item_in(cells)),
                models.get(model_in(cells)),
            )
            is_plain = text.strip() and not _is_error(text) and split_reasoning(text)[0] is text
            if not (
                item
                and by
                and is_plain
                and not may_hold_picture(text)
                and (id := label(id))
                and (repetition := self.asks.place_new((item[0], by[0], by[2]), id))
            ):
                taken = len(self._numbers)
                yield row
                if is_plain and len(self._numbers) > taken and self._waiting:
                    last = self._waiting[-1]
                    items[item_in(cells)] = last.item, last.version
                    if all(cells[columns[n]] == getattr(last, n) for n in self._blank):
                        models[model_in(cells)] = last.model, last.maker, last.condition
                continue
            self._numbers.append(number)
            ask = (id, 1, *item, *by, repetition)
            self._waiting.append(Attempt(*ask, "import", self._at, "ok", text=text))
            self._outcome.rows += 1
            self._size += _ROW_SIZE + len(text)
            if self._size > _BATCH_SIZE:
                self.save()

    def take(self, number: int, row: Row) -> Target:
        if self._size > _BATCH_SIZE:
            self.save()
        reply, version = self._ahead.popleft() if self._ahead else self._read(row)
        turns = row.get(KEPT + MESSAGES)
        given = reply.model or UNKNOWN_MODEL
        if (model := self._names.get(given, given)) != given:
            reply.id = id_in_round(self._store, reply.id, model)
        group, copy = (version.item.id, model, reply.condition), 0
        self._size += _ROW_SIZE + len(reply.text or "")
        if self._copies is not None:
            copy = hash((group, reply.id, reply.repetition, reply.status, reply.text, turns))
        place = (self._copies or {}).get(copy) or self.asks.place(group, reply)
        is_new = isinstance(place, AskPlace)
        if isinstance(place, AskPlace):
            self._check_cells(number, row)
            if reply.repetition is None and (typed := label(row.get("model", ""))) != reply.model:
                self._respelt.setdefault(group, []).append((number, typed))
            self._numbers.append(number)
            self._waiting.append(self._attempt(place, version, model, reply))
        pk = self._before + len(self._numbers) if isinstance(place, AskPlace) else place
        self._outcome.known_attempts += not (is_new or (self._copies and copy in self._copies))
        if self._copies is not None:
            self._copies[copy] = pk
        if pk and (turns or self._mapping.kept):
            self._keeper.add(pk, version.item.id, row, is_new=is_new)
        has_text = reply.text is not None or (reply.status, False) in self._store.scored
        is_open = has_text and not reply.options
        return Target(pk, version, reply.condition, is_open, text=reply.text)

    def _wording(self, row: Row, transcript: Transcript) -> str:
        """Conversations under one item may differ, unless its wording is what is to be withheld."""
        held = self._questions.by_id.get(label(row.get("item", "")))
        is_known = self._mapping.table.is_export or (held and SEALED not in held.item.tags)
        return "" if is_known else transcript.asked

    def _check_cells(self, number: int, row: Row) -> None:
        for name, rows in self._blank.items():
            if label(row[name]):
                self._filled.add(name)
            elif number not in rows[-1:]:
                rows.append(number)
        for name in () if self._options.literal or self._is_exact else _WORDS:
            if _is_error(row.get(name, "")):
                raise BadInput(
                    f'its {name} is "{row[name]}", which a program writes in place of a lost value',
                    fix="Restore the cell, or empty it. If that is what was said, add --literal.",
                )

    def _check_groups(self) -> None:
        """Refuse rows that may be counted under the wrong model or condition."""
        table = self._mapping.table
        for name, rows in self._blank.items():
            if rows and name in self._filled:
                raise BadInput(
                    f"the {name} is blank in {count(len(rows), table.unit)}, and given in others: "
                    f"{', '.join(first_few(list(map(str, rows)), 10))}",
                    where=table.path,
                    fix="Fill in each. A merged cell keeps only its first row when saved as CSV, "
                    "so import the workbook itself.",
                )
        for group, respelt in self._respelt.items():
            if self.asks.repetitions(group) > len(respelt) and not self._options.new_run:
                raise BadInput(
                    f'the models "{respelt[0][1][:60]}" and "{group[1][:60]}" both answer its item',
                    where=table.place(respelt[0][0]),
                    fix="If they are one model, spell them alike. If two, give them names that "
                    "differ by more than letter case or spacing.",
                )

    def save(self) -> None:
        self._size = 0
        if self._waiting:
            add_attempts(self._store, self._waiting)
            self._endings.update((each.status, each.text is not None) for each in self._waiting)
            self._waiting.clear()
        self._keeper.save()
        self.verdicts.save()

    def _attempt(
        self, place: AskPlace, version: Version, model: str, reply: ResponseRow
    ) -> Attempt:
        extras, item, options = reply.extras, version.item, None
        if reply.options:
            options = json.dumps(reply.options, ensure_ascii=False)
            is_offered = fold(item.checked) in map(fold, reply.options)
            if not (is_offered or UNSCORED in item.tags or self._mapping.table.is_export):
                raise BadInput(
                    f'no option is the checked answer of the item "{item.id}"',
                    fix="Give the right option's text or letter as `checked`, here or in the items "
                    "file. To have readers mark the responses instead, add --col options=",
                )
        maker = extras.pop("maker", None) or self._makers.get(reply.model)
        at = extras.pop("at", None) or self._at
        return Attempt(
            place.id, place.number, item.id, version.pk, model, maker, reply.condition,
            place.repetition, "import", at, reply.status, options=options, text=reply.text, **extras
        )  # fmt: skip

    def _origin(self, pk: int) -> str:
        if pk <= self._before:
            return "in the study"
        return f"on {self._mapping.table.unit} {self._numbers[pk - self._before - 1]}"

    def _what_readers_will_lack(self) -> Iterator[str]:
        study, items = self._store.study, [each.item for each in self._questions.by_id.values()]
        held = {*kept_names(self._store), *(name for item in items for name, _ in item.columns)}
        for name in study.show:
            if name_of(name) not in held and not (name_of(name) == SYSTEM and MESSAGES in held):
                yield (
                    f'Readers are to be shown "{name}", and there is no such column. '
                    f"Import the file again with --col {shell_word(f'{name}=HEADER')}"
                )
        for name in study.fed.keys() - held:
            yield (
                f'The rubric needs a column "{name}", and there is none. '
                f"Import the file again with --col {shell_word(f'{name}=HEADER')}"
            )
        if self._questions.added and study.rubric == "myth" and not any(i.myth for i in items):
            yield (
                "This is a study of myths, and no question has a myth. Give them in an items "
                "file, or mark right and wrong instead: start afresh with init --kind correctness."
            )

    def finish(self) -> None:
        self._check_groups()
        self.save()
        outcome, warn = self._outcome, self._outcome.warnings.append
        outcome.items = self._questions.added
        for (status, has_text), n in self._endings.items():
            outcome.attempts[status] = outcome.attempts.get(status, 0) + n
            if (status, has_text) in self._store.scored:
                outcome.responses[status] = outcome.responses.get(status, 0) + n
        outcome.kept, outcome.tagged = dict(self._keeper.added), len(self._questions.tagged)
        outcome.warnings += [*self._questions.warnings(), *self._conversations.warnings()]
        if outcome.attempts and not self.verdicts:
            outcome.warnings += self._what_readers_will_lack()
        for given, name in self._names.items() if outcome.attempts else ():
            if name != given:
                warn(f'"{given}" has answered these questions before, so here it is "{name}".')
        if self._options.new_run and not outcome.attempts:
            warn("This very file went in before. If another run gave the same, rename its file.")
        if self.asks.is_partial_copy and not self._is_again and self._options.new_run is None:
            warn("Its rows were known by their text. If it is another run, add --new-run.")
        if (further := self.asks.further) and self._options.new_run is None:
            warn(
                f"{count(further, 'row')} went in as further repetitions, because the study "
                "already had responses to the same item, from the same model and condition."
            )
        if self._replies.reasoned and outcome.attempts:
            found = count(self._replies.reasoned, "response")
            warn(
                f"Reasoning, such as a <think> block, was set apart from {found}, and readers will "
                "not see it. To have it marked, import into a new study with --keep-reasoning."
                if self._split
                else f"Readers will see reasoning, such as a <think> block, in {found}, and it can "
                "hint at the model."
            )
        self.verdicts.finish(outcome)
