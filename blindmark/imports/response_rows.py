"""What one row of a responses file says."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import Any

from msgspec import Struct

from blindmark.db.attempts import distinct
from blindmark.db.store import Store
from blindmark.errors import BadInput, suggest
from blindmark.files.tables.cells import as_amount, as_count, as_flag, header_key, label, mark_key
from blindmark.files.tables.columns import Mapping, Row
from blindmark.files.tables.times import as_time, is_day_first
from blindmark.study.bank import options_in
from blindmark.study.scans.reasoning import split_reasoning
from blindmark.study.settings import Study
from blindmark.study.statuses import CUT_OFF, FILTERED, Status

OPEN, CHOICE = "OPEN", "CHOICE"
_MOST_OPTIONS = 10
_STATUSES = {
    **{header_key(status): status.value for status in Status},
    **dict.fromkeys(("", "answered", "success", "succeeded", "completed", "200"), Status.OK.value),
    **dict.fromkeys(("error", "errored", "failure", "cancelled"), Status.FAILED.value),
    **dict.fromkeys(("429", "ratelimit"), Status.RATE_LIMITED.value),
    "truncated": Status.CUT_OFF.value,
    "timeout": Status.TIMED_OUT.value,
}
_ENDINGS = {
    **dict.fromkeys(CUT_OFF, Status.CUT_OFF.value),
    **dict.fromkeys(FILTERED, Status.REFUSED.value),
    "error": Status.FAILED.value,
}
# Field: how to read it. Each is a column of the same name in the store, but for `error`.
_EXTRAS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("maker", "app", "plan", "served_model", "finish_reason"), str.strip),
    **dict.fromkeys(("reasoning", "error"), str),
    **dict.fromkeys(("tokens_in", "tokens_out"), as_count),
    "web_search": as_flag,
    "at": as_time,
    "seconds": as_amount,
}


class ResponseRow(Struct):
    """`id` and `model` are empty, and `repetition` is None, where the file does not give them."""

    id: str
    model: str
    condition: str
    repetition: int | None
    status: str
    text: str | None
    options: list[str]
    extras: dict[str, Any]


class ReplyReader:
    """`reasoned` counts the open responses that hold reasoning, which `split` sets apart."""

    def __init__(self, store: Store, mapping: Mapping, *, split: bool, converses: bool) -> None:
        self._study, self._mapping, self._split = store.study, mapping, split
        roster, notes = [model.name for model in store.study.models], mapping.table.notes
        self._models = _speller("model", [*distinct(store, "model"), *roster], notes)
        self._conditions = _speller("condition", distinct(store, "condition"), notes)
        self.reasoned = 0
        self._numbered = mapping.series("option")
        self._has_options = bool(self._numbered) or "options" in mapping
        given = {*mapping.columns, *mapping.fixed, *(["reasoning"] if converses else [])}
        extras, table = dict(_EXTRAS), mapping.table
        if table.decimal_comma:
            extras["seconds"] = partial(as_amount, decimal=".,")
        if "at" in mapping.columns:
            order = is_day_first(table.sample(mapping.columns["at"]))
            extras["at"] = partial(as_time, day_first=order)
        self._extras = [each for each in extras.items() if each[0] in given]
        self._is_guessed = "response" in mapping.rivals and "response_if_empty" in mapping.columns
        self._condition = cache(self._checked_condition)

    def read(self, row: Row) -> ResponseRow:
        read = self._mapping.read
        extras = {}
        for name, parse in self._extras:
            extras[name] = read(row, name, parse)
        text, second = _said(row["response"]), _said(row.get("response_if_empty", ""))
        if text and second and text != second and self._is_guessed:
            self._mapping.rivals["response"] = [self._mapping.columns["response_if_empty"]]
            self._mapping.refuse_rivals()
        text = text or second
        options = options_in(row, self._numbered) if self._has_options else []
        if text and not options:
            text = self._for_readers(text, extras)
        status = _status(row.get("status", ""))
        if status == "ok" and (extras or text is None):
            status = _implied_status(text, extras)
        if "error" in extras:
            extras["detail"] = extras.pop("error")
        return ResponseRow(
            label(row.get("id", "")),
            self._models(row.get("model", "")),
            self._condition(row.get("condition", ""), len(options), text is not None),
            read(row, "repetition", as_count) if "repetition" in row else None,
            status,
            text,
            options,
            extras,
        )

    def _for_readers(self, text: str, extras: dict[str, Any]) -> str | None:
        answer, reasoning = split_reasoning(text)
        self.reasoned += answer != text
        if answer == text or not self._split:
            return text
        both = dict.fromkeys(filter(None, (extras.get("reasoning"), reasoning)))
        extras["reasoning"] = "\n\n".join(both) or None
        return answer or None

    def _checked_condition(self, cell: str, options: int, answered: bool) -> str:
        if options == 1 or options > _MOST_OPTIONS:
            raise BadInput(
                f"a choice needs 2 to {_MOST_OPTIONS} options, and it has {options}",
                fix="Give each option as it was shown, in option_1, option_2 and so on. "
                "To have the responses marked as open ones, add --col options=",
            )
        name = self._conditions(condition_named(self._study, cell)) or (CHOICE if options else OPEN)
        defined = self._study.conditions.get(name)
        if defined and defined.options and answered and not options:
            raise BadInput(
                f'the condition "{name}" is a choice, and the row gives no options',
                fix="Add the options as they were shown, in option_1, option_2 and so on. "
                "If it is an open condition, give it another name.",
            )
        if defined and not defined.options and options:
            raise BadInput(
                f'the condition "{name}" is open, and the row gives options',
                fix="Empty its options, or name the condition in which they were shown.",
            )
        return name


def _speller(what: str, known: Iterable[str], notes: list[str]) -> Callable[[str], str]:
    """Gives names that differ only in letter case or spacing the spelling that came first."""
    known = list(known)
    first = {mark_key(name).rstrip("."): name for name in reversed(known)}

    @cache
    def spelt(cell: str) -> str:
        name = label(cell)
        usual = name if name in known else first.setdefault(mark_key(name).rstrip("."), name)
        if usual != name:
            notes.append(f'The {what} "{name[:60]}" was taken to be "{usual[:60]}".')
        return usual

    return spelt


def _said(cell: str) -> str | None:
    return cell if cell and not cell.isspace() else None


def condition_named(study: Study, cell: str) -> str:
    """The study's own spelling of a condition, if it has one."""
    name = label(cell)
    if name in study.conditions:
        return name
    wanted = mark_key(name).rstrip(".")
    return next((known for known in study.conditions if mark_key(known) == wanted), name)


@lru_cache(maxsize=256)
def _status(cell: str) -> str:
    if header_key(cell) not in _STATUSES:
        fix = f"{suggest(cell, Status)} Or leave the column out with --col status="
        raise BadInput(f'"{cell[:60]}" is not a status', fix=fix)
    return _STATUSES[header_key(cell)]


def _implied_status(text: str | None, extras: dict[str, Any]) -> str:
    if text is None and extras.get("error"):
        return Status.FAILED.value
    ending = _ENDINGS.get((extras.get("finish_reason") or "").lower())
    return ending or (Status.OK if text else Status.EMPTY).value
