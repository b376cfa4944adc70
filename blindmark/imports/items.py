"""Finding the item that an imported row is about, or adding the one that it brings."""

from dataclasses import replace
from functools import partial
from unicodedata import normalize

from blindmark.db.events import Kind, history
from blindmark.db.items import Version, add_items, current_items
from blindmark.db.kept import MESSAGES
from blindmark.db.pictures import item_id
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.cells import label, mark_key
from blindmark.files.tables.columns import KEPT, Mapping, Row
from blindmark.study.bank import check_sealed, checked_in, item_from, tags_in
from blindmark.study.items import SEALED, UNSCORED, Item
from blindmark.text import count, fold, markers_in

_QUOTES = str.maketrans("‘’“”", "''\"\"")
_KEEP = " To break results down by that column, import it with --keep."
_BANK_KEY = (
    "The checked answer or myth differs from the items file's for {}. The items file stands."
)
_BANK_TAGS = "Tags were not added to {}: the items file gives their tags." + _KEEP
_SEALED_TAGS = "Tags were not added to {}: tags are part of the sealed plan." + _KEEP


class Questions:
    """`added` counts the items that rows brought. `tagged` are older ones that gained tags."""

    def __init__(self, store: Store, mapping: Mapping) -> None:
        self._store, self._mapping = store, mapping
        self._id_for = partial(item_id, store)
        self.by_id = current_items(store)
        self._by_wording: dict[str, list[Version]] = {}
        for version in self.by_id.values():
            for wording in {_wording(version.item.question), _wording(version.item.leading)} - {""}:
                self._by_wording.setdefault(wording, []).append(version)
        self._met: dict[tuple[str, ...], Version] = {}
        self.added = 0
        self._added: dict[str, Version] = {}  # by wording, those that came with no id
        self.tagged: set[str] = set()
        self._earlier = set(self.by_id)
        self._is_sealed = bool(history(store, Kind.SEAL))
        self._overruled: dict[str, set[str]] = {}  # for each warning, the items that it is about

    def find(self, item: str, question: str, checked: str = "", myth: str = "") -> Version | None:
        """By id, or else by wording among the items that were there before this file."""
        if item in self.by_id:
            return self.by_id[item]
        worded = self._by_wording.get(_wording(question), [])
        agreeing = [v for v in worded if not _differences(v.item, checked, myth)]
        if not agreeing and not item:
            agreeing = [version for version in worded if version.origin == "bank"]
        if len(agreeing) > 1 and not item:
            raise BadInput(
                f'items "{agreeing[0].item.id}" and "{agreeing[1].item.id}" both have its question',
                fix="Add an item column to say which is meant.",
            )
        if len(agreeing) == 1 and (not item or agreeing[0].item.id == self._id_for(question)):
            return agreeing[0]
        in_bank = [version for version in agreeing if version.origin == "bank"]
        return in_bank[0] if len(in_bank) == 1 else None

    def take(self, row: Row, options: list[str]) -> Version:
        given = (
            row.get("item", "") or self._pictured_id(row),
            row.get("question", ""),
            checked_in(self._mapping, row, options),
            row.get("myth", ""),
            row.get("tags", ""),
        )
        if given not in self._met:
            self._met[given] = self._take(row, label(given[0]), *given[1:4])
        return self._met[given]

    def _pictured_id(self, row: Row) -> str:
        """One question about three shown pictures is three items."""
        shown = (
            cell for name, cell in row.items() if name.startswith(KEPT) and name != KEPT + MESSAGES
        )
        pictures = markers_in(shown)
        return pictures and self._id_for(row.get("question", "").strip() + pictures)

    def _take(self, row: Row, item: str, question: str, checked: str, myth: str) -> Version:
        version = self.find(item, question, checked, myth)
        if version is None and not question.strip():
            raise BadInput(
                f'the item "{item}" is not in this study' if item else "it has no item or question",
                fix="Give an id from the items file, or add a question column.",
            )
        id = version.item.id if version else item or self._id_for(question)
        version = self.by_id.get(id)
        if version is None and not item:
            version = self._spelt_otherwise(question, checked)
        if version is None:
            new = replace(item_from(self._mapping, row, item, checked), id=id)
            [version] = add_items(self._store, [new], "import")
            self.by_id[version.item.id] = version
            self.added += 1
            if not item:
                self._added[_wording(question)] = version
        self._check(version, question, checked, myth)
        return self._with_tags(version, tags_in(row))

    def _spelt_otherwise(self, question: str, checked: str) -> Version | None:
        """The item that this file has brought already, with other quotation marks."""
        first = self._added.get(_wording(question))
        if first is None or checked not in ("", first.item.checked):
            return None
        if _straight(first.item.question).split() != _straight(question).split():
            raise BadInput(
                f'its question differs only in letter case from "{first.item.question[:60]}"',
                fix="If they are one question, spell them alike. If two, add an item column.",
            )
        return self.by_id[first.item.id]

    def _with_tags(self, version: Version, tags: tuple[str, ...]) -> Version:
        item = version.item
        is_first_row = item.id in self._earlier
        self._earlier.discard(item.id)
        if set(tags) <= set(item.tags):
            return version
        is_fixed = version.origin != "import" or self._is_sealed
        if is_fixed and (lost := {SEALED, UNSCORED} & set(tags) - set(item.tags)):
            raise BadInput(
                f'it tags the item "{item.id}" as {min(lost)}, which an import cannot do now',
                fix="Give the item that tag in the items file, or add --col tags=",
            )
        if version.origin != "import":
            self._overrule(_BANK_TAGS, item)
        elif self._is_sealed:
            self._overrule(_SEALED_TAGS, item)
        elif item.tags and not is_first_row:
            raise BadInput(
                f'it gives the item "{item.id}" other tags than an earlier row does',
                fix="Make them the same. If they describe each response, add --col tags= and "
                "keep the column with --keep NAME=HEADER",
            )
        else:
            item = replace(item, tags=tuple(dict.fromkeys((*item.tags, *tags))))
            check_sealed(item, has_own_id=item.id != self._id_for(item.question))
            [version] = add_items(self._store, [item], "import")
            self.by_id[item.id] = version
            self.tagged.add(item.id)
        return version

    def _overrule(self, warning: str, item: Item) -> None:
        self._overruled.setdefault(warning, set()).add(item.id)

    def warnings(self) -> list[str]:
        return [
            words.format(f'{count(len(ids), "item")}, such as "{min(ids)}"')
            for words, ids in self._overruled.items()
        ]

    def _check(self, version: Version, question: str, checked: str, myth: str) -> None:
        held = version.item
        # A prompt may wrap the question in instructions.
        wordings = [_wording(each) for each in (held.question, held.leading) if each]
        if question.strip() and not any(wording in _wording(question) for wording in wordings):
            raise BadInput(
                f'the item "{held.id}" already has another question',
                fix="Give each question an id of its own. To keep the item's wording, add "
                "--col question= ; to make each wording an item, add --col item=",
            )
        differences = _differences(held, checked, myth)
        if differences and version.origin == "bank":
            self._overrule(_BANK_KEY, held)
        elif differences:
            other = "a different" if getattr(held, differences[0]) else "no"
            raise BadInput(
                f'the item "{held.id}" came with {other} {differences[0]} cell before',
                fix="Make them the same, or give each an item id of its own. "
                "To change an item's key, list it in the items file. "
                f"To pass over that column, add --col {differences[0]}=",
            )


def _straight(text: str) -> str:
    return text if text.isascii() else normalize("NFC", text).translate(_QUOTES)


def _wording(question: str) -> str:
    return fold(_straight(question))


def _differences(item: Item, checked: str, myth: str) -> list[str]:
    given = {"checked": (checked, item.checked), "myth": (myth, item.myth)}
    return [
        name for name, (new, held) in given.items() if mark_key(new) not in ("", mark_key(held))
    ]
