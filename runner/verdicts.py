"""Reading a model reader's reply. What could be read in two ways is not read at all."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import json_repair

from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Row
from blindmark.study.judges import reason_key
from blindmark.study.scans.reasoning import visible
from blindmark.text import fold, storable

_MOST_OBJECTS = 200
_LONGEST_DAMAGED = 5000  # characters; repair takes time that grows with their square
_QUOTES = "\"'“”‘’"
_OPENS = re.compile(rf"\{{\s*(?:\\?[{_QUOTES}][^{{}}:\n]{{1,200}}|[^\W\d]\w*\s*):")
_INNER_KEYS = ("mark", "answer", "value", "score", "rating", "verdict")

_NOT = r"(?:\b(?:not|no|never|cannot)\b|n['’]t\b)"
# In the sentence that leads up to an object, and in all that follows it.
_SUPPOSES = re.compile(
    r"\b(?:if|unless|were|suppos\w+|otherwise|might|could|would have|tempt\w+|at first|initially"
    rf"|example|such as|instead of|rather than)\b|{_NOT}(?: \w+){{0,2}}\W*\Z",
    re.IGNORECASE,
)
_WITHDRAWS = re.compile(
    r"\b(?:wait|actually|instead|correction|scratch|ignore|disregard|withdraw|retract|reconsider\w*"
    r"|on (?:second thought|reflection)s?|chang\w+ my|take (?:that|it) back|I meant?"
    r"|(?:that|this|above) (?:is|was|would be) (?:a mistake|wrong))\b"
    rf"|\A[^\n]*(?:{_NOT}|\b(?:if|unless|but|would)\b)"
    rf"|(?:^|[.!?] )(?:(?:but|however|yet|no)\b|(?:it|that|this|I)\b[^.\n]{{0,12}}{_NOT})",
    re.IGNORECASE | re.MULTILINE,
)
_NAMES_A_MARK = r"(?:^|\b(?:mark|verdict|final answer|say|choose|go with|should be|so)(?: is)?)"
_Pairs = list[tuple[str, Any]]


class ReadVerdict(NamedTuple):
    answers: dict[str, Value]
    reason: str | None = None


def read_verdict(text: str, row: Row, rubric: Rubric) -> ReadVerdict | None:
    """The answers in a reply, or None unless it gives exactly one to every criterion.

    An object that the reply only copies from the row is not the judge's own verdict.
    """
    text, needed = visible(text), rubric.required
    if len(needed) == 1 and not needed[0].parts:
        bare = _value(text.strip().strip('."*`'), needed[0], row)
        if bare is not None:
            return ReadVerdict({needed[0].name: bare})
    shown = _squeezed("\n".join(pane.text for pane in row.panes))
    found: list[ReadVerdict] = []
    before = prose = ""
    for source, pairs in _pieces(text):
        if pairs is None:
            pairs = _repaired(source, needed, shown)
        if pairs is None:
            return None
        if (
            any(rubric.criterion(key) in needed for key, _ in pairs)
            and _squeezed(source) not in shown
        ):
            if (reading := _reading(pairs, row, rubric)) is None:
                return None
            found.append(reading)
            before, prose = prose, ""
        elif not _OPENS.match(source):
            prose += source
    verdicts = {tuple(each.answers[c.name] for c in needed) for each in found}
    if len(verdicts) != 1:
        return None
    given = found[-1].answers
    others = [n for c in needed if not c.parts for n in c.names() if n != given[c.name]]
    return None if _is_withdrawn(before, prose, others) else found[-1]


def _is_withdrawn(before: str, after: str, others: list[str]) -> bool:
    """Whether the prose round an object only supposes it, takes it back or gives another mark."""
    lead = re.split(r"[.!?]\s|\n", re.sub(r"(?:```\w*|\s)+\Z", "", before[-400:]))[-1]
    if _SUPPOSES.search(lead) or _WITHDRAWS.search(after):
        return True
    other = "|".join(map(re.escape, others)) or "(?!)"
    return bool(
        re.search(rf"(?im){_NAMES_A_MARK}[ :*\"']*(?:{other})[*\"']*(?:[.!]?$| is )", after)
    )


def _squeezed(text: str) -> str:
    """What stays the same when a model copies some JSON."""
    return re.sub(rf"\\[nt]|[\s\\{_QUOTES}]", "", visible(text).casefold())


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object that keeps a key which is given twice, and is told apart from a list."""


def _pieces(text: str) -> Iterator[tuple[str, _Pairs | None]]:
    """The text in turn: each sound JSON object with its pairs, each damaged one, and the prose."""
    decoder, end = json.JSONDecoder(strict=False, object_pairs_hook=_Object), 0
    for _ in range(_MOST_OBJECTS):
        if not (opens := _OPENS.search(text, end)):
            break
        start = opens.start()
        yield text[end:start], None
        try:
            pairs, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            pairs, end = None, _closing(text, start)
        yield text[start:end], pairs and list(pairs)
    yield f" {text[end:]}", None


def _closing(text: str, start: int) -> int:
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(text)


def _repaired(source: str, needed: tuple[Criterion, ...], shown: str) -> _Pairs | None:
    """The pairs of a damaged object, or none for prose. None if an answer in it is in doubt."""
    is_object = _OPENS.match(source)
    quote = f"[{_QUOTES}]" + ("?" if is_object else "")
    places = [
        list(re.finditer(rf"(?i)(?<!\w){re.escape(c.name)}\\?{quote}\s*:[^,}}\n]*", source))
        for c in needed
    ]
    if not any(places):
        return []
    if not is_object or len(source) > _LONGEST_DAMAGED or source.rstrip()[-1] not in "}" + _QUOTES:
        return None
    if _squeezed(source) in shown:
        return []
    for each in places:
        if len(each) != 1 or _squeezed(each[0][0]) in shown:
            return None
        before = source[: each[0].start()]
        if before.count("{") - before.count("}") != 1:
            return None
    try:
        repaired = json_repair.loads(source)
    except (ValueError, RecursionError):
        return None
    if not isinstance(repaired, dict):
        return None
    # Repair may split a value, and must not make "right, or not" into "right".
    given = {fold(key): value for key, value in repaired.items()}
    for criterion, [place] in zip(needed, places, strict=True):
        written = _squeezed(place[0]).removeprefix(_squeezed(criterion.name) + ":")
        if not criterion.parts and not _squeezed(str(given.get(fold(criterion.name)))).startswith(
            written
        ):
            return None
    return list(repaired.items())


def _reading(pairs: _Pairs, row: Row, rubric: Rubric) -> ReadVerdict | None:
    answers: dict[str, Value] = {}
    for key, given in pairs:
        if criterion := rubric.criterion(key):
            value = _value(given, criterion, row)
            if value is None or answers.setdefault(criterion.name, value) != value:
                return None
    if rubric.waiting(answers):
        return None
    reason = {fold(key): given for key, given in pairs}.get(reason_key(rubric))
    return ReadVerdict(answers, storable(reason) if isinstance(reason, str) else None)


def _value(given: Any, criterion: Criterion, row: Row) -> Value | None:
    if isinstance(given, _Object | dict):
        pairs = given.items() if isinstance(given, dict) else given
        inner = [each for key, each in pairs if fold(key) in _INNER_KEYS]
        is_plain = len(inner) == 1 and not isinstance(inner[0], _Object | dict)
        is_keyed = not inner and len(dict(pairs)) == len(pairs)
        given = inner[0] if is_plain else dict(pairs) if is_keyed else None
    return criterion.over(row.response).from_reply(given, row.options)
