"""Items in the store. Every version is kept, so a response has the wording that it answered."""

import hashlib
from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple

import msgspec

from blindmark.db import chain
from blindmark.db.pictures import add_picture, item_id, state_of_files, watch_files
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.study.items import UNSCORED, Item
from blindmark.study.study_file import items_path
from blindmark.text import now

# "removed" items have left the bank: they are not asked again, and their responses still count.
Origin = Literal["bank", "import", "removed"]
decode_item = msgspec.json.Decoder(Item).decode


class Version(NamedTuple):
    pk: int
    item: Item
    key: str
    origin: Origin


def key_of(store: Store, item: Item) -> str:
    """A digest of what a reader marks against. A mark stands only under its item's current key."""
    fed = store.study.fed if item.columns else {}
    brought = (fed[name].brought_in(cell) for name, cell in item.columns if name in fed)
    shown = (item.checked, item.myth, item.side_facts, *brought)
    return hashlib.sha256(store.salt(item.id).encode() + msgspec.json.encode(shown)).hexdigest()[
        :16
    ]


def all_versions(store: Store) -> dict[int, Version]:
    return {version.pk: version for version in _read(store, "items")}


def current_items(store: Store) -> dict[str, Version]:
    """The latest version of every item, by id."""
    return {version.item.id: version for version in _read(store, "current_items")}


def _read(store: Store, table: str) -> Iterable[Version]:
    rows = store.conn.execute(f"SELECT pk, body, key, origin FROM {table} ORDER BY pk")
    return (Version(pk, decode_item(body), key, origin) for pk, body, key, origin in rows)


def add_items(store: Store, items: Iterable[Item], origin: Origin) -> list[Version]:
    """Append a version of each item."""
    at = now()
    keyed = [(item, key_of(store, item)) for item in items]
    rows = (
        (
            store.salt(item.id),
            (item.id, at, origin, key, UNSCORED in item.tags, msgspec.json.encode(item).decode()),
        )
        for item, key in keyed
    )
    pks = chain.append(store, "items", rows)
    return [Version(pk, item, key, origin) for pk, (item, key) in zip(pks, keyed, strict=True)]


def bank_digest(store: Store) -> str:
    """The digest of the items file, its pictures and the columns kept from it, or empty if none."""
    path = items_path(store.folder, store.study)
    if path is None:
        return ""
    if not path.is_file():
        raise BadInput(
            "the items file is missing",
            where=path,
            fix='Put it there, or correct the line items = "…" in study.toml.',
        )
    besides = "\n".join(store.study.columns) + state_of_files(store)
    return hashlib.sha256(path.read_bytes() + besides.encode()).hexdigest()


def read_bank(store: Store) -> list[Item]:
    """The items file as it is now.

    One that has not changed keeps its reading, so that a better reader never breaks a seal.
    """
    from blindmark.study.bank import open_bank

    path = items_path(store.folder, store.study)
    if path is None:
        return []
    if bank_digest(store) == store.seen("items"):
        return [each.item for each in current_items(store).values() if each.origin == "bank"]
    with store.writing():
        bank = open_bank(path, store.study, partial(add_picture, store), partial(item_id, store))
        watch_files(store, bank.picture_files)
    store.warnings += [note for note in bank.notes if note not in store.warnings]
    return bank.items


def sync_bank(store: Store) -> None:
    """Record whatever is new, changed or gone in the items file."""
    digest = bank_digest(store)
    if digest == (store.seen("items") or ""):
        return
    bank = {item.id: item for item in read_bank(store)}
    with store.writing():
        held = {v.item.id: v.item for v in current_items(store).values() if v.origin == "bank"}
        add_items(store, (item for item in bank.values() if held.get(item.id) != item), "bank")
        add_items(store, (item for item in held.values() if item.id not in bank), "removed")
        store.see("items", digest)
