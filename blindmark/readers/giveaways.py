"""Whether a shown column would let a reader sort rows by their model or condition."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256

import msgspec

from blindmark.db.issued import items_shown_otherwise, markable_rows, shown_labels, some_responses
from blindmark.db.items import current_items
from blindmark.db.kept import MESSAGES, SYSTEM, kept_names, name_of, panes_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.study.study_file import STUDY_FILE
from blindmark.text import count, shell_word

_LOOKED_AT = 200  # rows of each group
_NEARLY_ALL = 0.9
# With fewer rows, an ordinary word could be in all of one group's and none of another's by chance.
_ENOUGH_FOR_WORDS = 5


def shown_warnings(store: Store) -> list[str]:
    """What each column in `show_anyway` gives away. Any other that tells is refused.

    So is one that no row has.
    """
    if not store.study.show or not (rows := some_responses(store, _LOOKED_AT)):
        return []
    pks, ids, models, conditions = zip(*rows, strict=True)
    items = {id: version.item for id, version in current_items(store).items()}
    panes = panes_of(store, {pk: items[id] for pk, id in zip(pks, ids, strict=True)})
    held = {*kept_names(store), *(name for item in items.values() for name, _ in item.columns)}
    held |= {SYSTEM} if MESSAGES in held else set()  # conversations need not have a system prompt
    found = []
    for place, name in enumerate(store.study.show):
        texts = [panes[pk][place].text for pk in pks]
        if not (any(texts) or name_of(name) in held):
            raise BadInput(
                f'show lists "{name}", and no response or item has such a column',
                where=store.folder / STUDY_FILE,
                fix="Import the responses again, naming it with --col "
                f"{shell_word(f'{name}=HEADER')}. Or add it to the items file, or take it out "
                "of show.",
            )
        for field, groups in (("model", models), ("condition", conditions)):
            if not telling_column(texts, groups, ids):
                continue
            tells = (
                f'shown column "{name}" gives away the {field}: a reader could sort the rows by '
                f"{field} from its text"
            )
            if name_of(name) not in map(name_of, store.study.show_anyway):
                raise BadInput(
                    f"the {tells}",
                    where=store.folder / STUDY_FILE,
                    fix="Take it out of show. If readers must see it, add the line "
                    f'show_anyway = ["{name}"] beside show, and every report will say so.',
                )
            found.append(f"The {tells}.")
            break
    return found


def still_named(store: Store) -> list[str]:
    """How many responses would name a model or a maker on a sheet, if any. The count is kept."""
    basis = sha256(msgspec.json.encode((store.last_serial(), store.length("items"), store.study)))
    known, named = (store.seen("named") or "- 0").split()
    if known != basis.hexdigest() and (rows := list(markable_rows(store))):
        from blindmark.readers.panes import named_attempts

        named = str(len(named_attempts(store, rows)))
        store.see("named", f"{basis.hexdigest()} {named}")
    return [naming_warning(int(named))] if int(named) else []


def naming_warning(responses: int) -> str:
    return (
        f"A model or a maker is still named in {count(responses, 'response')}, where the name may "
        "be the answer. Readers will see it, and reports count these as possibly unblinded."
    )


def dropped_labels(store: Store, reader: str) -> list[str]:
    """The panes that the reader was issued, and that `show` has lost since."""
    listed, labels = set(map(name_of, store.study.show)), shown_labels(store, reader)
    return sorted(label for label, name in labels.items() if name_of(name) not in listed)


def outdated_show(store: Store, reader: str) -> str | None:
    """A warning, if the reader's rows lack what new ones would show."""
    if not store.study.show:
        return None
    issued = set(map(name_of, shown_labels(store, reader).values()))
    if added := ", ".join(f'"{name}"' for name in store.study.show if name_of(name) not in issued):
        return f'The rows of reader "{reader}" were issued without {added}, and do not gain it.'
    if changed := items_shown_otherwise(store, reader):
        items = count(changed, "item")
        return f'The shown text of {items} has changed, but reader "{reader}" keeps the old text.'
    return None


def telling_column(texts: Sequence[str], groups: Sequence[str], items: Sequence[str]) -> bool:
    """Whether some text, or word, is in nearly all rows of one group and nearly none of another.

    >>> telling_column(["bm25", "bm25", "", ""], "aabb", "1212")
    True
    >>> telling_column(["Rome", "Oslo", "Rome", "Oslo"], "aabb", "1212")
    False
    """
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for text, group, item in zip(texts, groups, items, strict=True):
        if len(rows[group]) < _LOOKED_AT:
            rows[group].setdefault(item, text)
    columns = [list(by_item.values()) for by_item in rows.values() if len(by_item) > 1]
    return len(columns) > 1 and (_labels(columns) or _signs(columns))


def _labels(columns: list[list[str]]) -> bool:
    """A few texts that come back from item to item, each in one group only."""
    distinct = [set(texts) for texts in columns]
    apart = sum(map(len, distinct)) == len(set().union(*distinct))
    return apart and 2 * sum(map(len, distinct)) <= sum(map(len, columns))


def _signs(columns: list[list[str]]) -> bool:
    words = min(map(len, columns)) >= _ENOUGH_FOR_WORDS
    counts = [Counter(s for text in texts for s in _marks_of(text, words)) for texts in columns]
    sized = list(zip(counts, map(len, columns), strict=True))
    usual = {sign for seen, n in sized for sign in seen if seen[sign] >= _NEARLY_ALL * n}
    return any(n - seen[sign] >= _NEARLY_ALL * n for sign in usual for seen, n in sized)


def _marks_of(text: str, words: bool) -> set[tuple[str, str]]:
    found = re.findall(r"\w+|[^\w\s]", text) if words else ()
    return {("whole", text), *(("word", word) for word in found)}
