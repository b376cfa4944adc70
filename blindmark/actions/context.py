"""What every action is given: a study's folder, and someone to tell."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from blindmark.progress import OnProgress, unheard

if TYPE_CHECKING:
    from blindmark.db.store import Store


@dataclass(frozen=True)
class Context:
    """`note` is given a label and news that is no warning, such as that the work is waiting."""

    folder: Path = Path()
    warn: Callable[[str], None] = unheard
    progress: OnProgress = unheard
    note: Callable[[str, str], None] = unheard

    @contextmanager
    def store(self, *, hold_to_plan: bool = True, collect: bool = True) -> Iterator["Store"]:
        """The study's store, opened as `open_store` does, with its warnings passed on."""
        from blindmark.actions.study import open_store
        from blindmark.files.sqlite import plain_errors

        store = open_store(self.folder, hold_to_plan=hold_to_plan, collect=collect)
        with store, plain_errors(store.path):
            for warning in store.warnings:
                self.warn(warning)
            yield store

    def input(self, path: Path) -> Path:
        """A file to read: as given if that exists, or else inside the study's folder."""
        inside = self.folder / path
        return inside if not path.exists() and inside.exists() else path
