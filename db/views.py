"""Reading the store otherwise for a while, on one connection."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from blindmark.db.store import Store


@contextmanager
def viewing(store: Store, name: str, changed: Callable[[str], str]) -> Iterator[None]:
    """Within the block, one of the store's temporary views has its query `changed`."""

    def define(query: str) -> None:
        store.conn.execute(f"DROP VIEW temp.{name}")
        store.conn.execute(f"CREATE TEMP VIEW {name} AS {query}")

    usual = store.one("SELECT sql FROM temp.sqlite_master WHERE name = ?", name).partition(" AS")[2]
    define(changed(usual))
    try:
        yield
    finally:
        define(usual)
