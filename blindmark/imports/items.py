"""Finding the item that an imported row is about, or adding the one that it brings."""

from dataclasses import replace

from blindmark.db.events import Kind, history
from blindmark.db.items import Version, add_items, current_items
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.cells import label, mark_key
from blindmark.files.tables.columns import Mapping, Row
from blindmark.study.bank import check_sealed, checked_in, item_from, tags_in
from blindmark.study.items import Item, id_for
from blindmark.text import count, fold

_KEEP = " To break results down by that column, import it with --keep."
_BANK_KEY = (
    "The checked answer or myth differs from the items file's for {}. The items file stands."
)
_BANK_TAGS = "Tags were not added to {}: the items file gives their tags." + _KEEP
_SEALED_TAGS = "Tags were not added to {}: tags are part of the sealed plan." + _KEEP
_MIXED_TAGS = "Rows give different tags to {}, and the first row's were taken." + _KEEP
_NEARLY_SAME = (
    "Another question differs only in letter case or apostrophes from {}. They went in as separate "
    "items. If they are one, spell them alike and start afresh."
)


class Questions:
    """`added` counts the items that rows brought. `tagged` are older ones that gained tags."""

    def __init__(self, store: Store, mapping: Mapping) -> None:
        self._store, self._mapping = store, mapping
        self.by_id = current_items(store)
        self._by_wording: dict[str, list[Version]] = {}
        for version in self.by_id.values():
            for wording in {fold(version.item.question), fold(version.item.leading)} - {""}:
                self._by_wording.setdefault(wording, []).append(version)
        self._met: dict[tuple[str, ...], Version] = {}
        self.added = 0
        self._added: dict[str, str] = {}  # the first spelling of each question that has no id
        self.tagged: set[str] = set()
        self._earlier = set(self.by_id)
        self._is_sealed = bool(history(store, Kind.SEAL))
        self._overruled: dict[str, set[str]] = {}  # for each warning, the items that it is about

    def find(self, item: str, question: str, checked: str = "", myth: str = "") -> Version | None:
        """By id, or else by wording among the items that were there before this file."""
        if item in self.by_id:
            return self.by_id[item]
        worded = self._by_wording.get(fold(question), [])
        agreeing = [v for v in worded if not _differences(v.item, checked, myth)]
        if not agreeing and not item:
            agreeing = [version for version in worded if version.origin == "bank"]
        if len(agreeing) > 1 and not item:
            raise BadInput(
                f'items "{agreeing[0].item.id}" and "{agreeing[1].item.id}" both have its question',
                fix="Add an item column to say which is meant.",
            )
        if len(agreeing) == 1 and (not item or agreeing[0].item.id == id_for(question)):
            return agreeing[0]
        in_bank = [version for version in agreeing if version.origin == "bank"]
        return in_bank[0] if len(in_bank) == 1 else None

    def take(self, row: Row, options: list[str]) -> Version:
        checked = row.get("checked", "")
        given = (
            row.get("item", ""),
            row.get("question", ""),
            checked and checked_in(row, options),
            row.get("myth", ""),
            row.get("tags", ""),
        )
        if given not in self._met:
            self._met[given] = self._take(row, label(given[0]), *given[1:4])
        return self._met[given]

    def _take(self, row: Row, item: str, question: str, checked: str, myth: str) -> Version:
        version = self.find(item, question, checked, myth)
        if version is None and not question.strip():
            raise BadInput(
                f'the item "{item}" is not in this study' if item else "it has no item or question",
                fix="Give an id from the items file, or add a question column.",
            )
        version = self.by_id.get(version.item.id if version else item or id_for(question))
        if version is None:
            [version] = add_items(self._store, [item_from(self._mapping, row, item)], "import")
            self.by_id[version.item.id] = version
            self.added += 1
            wording = fold(question).replace("’", "'")
            if not item and self._added.setdefault(wording, question).split() != question.split():
                self._overrule(_NEARLY_SAME, version.item)
        self._check(version, question, checked, myth)
        return self._with_tags(version, tags_in(row))

    def _with_tags(self, version: Version, tags: tuple[str, ...]) -> Version:
        item = version.item
        is_first_row = item.id in self._earlier
        self._earlier.discard(item.id)
        if set(tags) <= set(item.tags):
            return version
        if version.origin != "import":
            self._overrule(_BANK_TAGS, item)
        elif self._is_sealed:
            self._overrule(_SEALED_TAGS, item)
        elif not is_first_row:
            self._overrule(_MIXED_TAGS, item)
        else:
            item = replace(item, tags=tuple(dict.fromkeys((*item.tags, *tags))))
            check_sealed(item, has_own_id=item.id != id_for(item.question))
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
        wordings = [fold(each) for each in (held.question, held.leading) if each]
        if question.strip() and not any(wording in fold(question) for wording in wordings):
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


def _differences(item: Item, checked: str, myth: str) -> list[str]:
    given = {"checked": (checked, item.checked), "myth": (myth, item.myth)}
    return [
        name for name, (new, held) in given.items() if mark_key(new) not in ("", mark_key(held))
    ]
