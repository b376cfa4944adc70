"""Pictures in the store. Each is kept once, under the hash that its marker gives in any text."""

import json
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from os.path import relpath
from pathlib import Path

from blindmark.db.store import Store
from blindmark.files.pictures import Pictures, cleaned
from blindmark.study.items import id_for
from blindmark.text import MARK, PICTURE

_OF_ITEMS = "item pictures"


def pictures_of(store: Store) -> Pictures:
    return partial(store.one, "SELECT data FROM pictures WHERE hash = ?")


def add_picture(store: Store, file: bytes) -> str:
    """A file that came before keeps its hash, though another Pillow would write other bytes."""
    source = sha256(file).hexdigest()
    name = source if pictures_of(store)(source) else store.seen(f"picture {source}")
    if name is None:
        data = cleaned(file)
        name = sha256(data).hexdigest()
        with store.writing():
            store.conn.execute("INSERT OR IGNORE INTO pictures VALUES (?, ?)", (name, data))
            store.see(f"picture {source}", name)
            if store.seen(f"source of {name}") is None:
                store.see(f"source of {name}", source)
    return name


def item_id(store: Store, wording: str) -> str:
    """The id of an item that has none, with each picture taken as the file that first brought it.

    Ids seed the random steps, and a stored picture's own hash differs from machine to machine.
    """
    return id_for(PICTURE.sub(lambda m: MARK + (store.seen(f"source of {m[1]}") or m[1]), wording))


def watch_files(store: Store, paths: Iterable[Path]) -> None:
    """Note the files that the items file names, since a change in one is a change of its item."""
    folder = store.folder.resolve()
    names = json.dumps([relpath(path, folder) for path in paths])
    if names != (store.seen(_OF_ITEMS) or "[]"):
        store.see(_OF_ITEMS, names)


def state_of_files(store: Store) -> str:
    paths = (store.folder / name for name in json.loads(store.seen(_OF_ITEMS) or "[]"))
    states = (path.stat() for path in paths if path.is_file())
    return "".join(f" {each.st_size} {each.st_mtime_ns}" for each in states)
