"""What to type next, while readers are awaited."""

from blindmark.db.events import Kind, latest
from blindmark.db.issued import unsent_batches
from blindmark.db.store import Store
from blindmark.db.teams import needs_dealing, open_pilot
from blindmark.readers.batches import sheet_path
from blindmark.text import shell_word

COLLECT = "collect FILE"


def next_for_readers(store: Store, waiting: list[str]) -> str:
    """The command that these readers need next."""
    if not waiting:
        return "review" if open_pilot(store) else "stats"
    # A first sheet would deal too, but is refused if the deal gives its reader nothing.
    undealt = not (latest(store, Kind.DEAL) or open_pilot(store))
    if needs_dealing(store) or (undealt and set(waiting) & set(store.study.dealt_readers)):
        return "deal"
    people = (reader for reader in waiting if reader not in store.study.judges)
    if any(batch["rows"] for reader in people for batch in unsent_batches(store, reader)):
        return "sheet --all"
    for reader in waiting:
        if reader in store.study.judges:
            return f"judge --reader {shell_word(reader)}"
        if not _was_mailed(store, reader):
            return f"mark --reader {shell_word(reader)}"
    return COLLECT


def _was_mailed(store: Store, reader: str) -> bool:
    """Whether the reader's latest rows went out in a file, and have not been handed in."""
    batch, hand_in = (latest(store, kind, reader=reader) for kind in (Kind.BATCH, Kind.HAND_IN))
    if not batch or (hand_in and hand_in.data["batch"] in (None, batch.data["batch"])):
        return False
    return not sheet_path(store, reader).exists()
