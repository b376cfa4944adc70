"""What every command shares: the study's folder, and safe printing."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING, Any

from blindmark.actions.context import Context
from blindmark.text import abridged, inert, shell_word

if TYPE_CHECKING:
    from rich.console import Console

FOLDER: ContextVar[Path] = ContextVar("folder", default=Path())


@cache
def console(*, stderr: bool = False) -> "Console":
    """A console on which no string is markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _fit(text: str) -> str:
    return inert("\n".join(map(abridged, text.split("\n"))))


def say(text: str = "", style: str | None = None) -> None:
    console().print(_fit(text), style=style, soft_wrap=True)


def warn(text: str) -> None:
    complain("Warning", text, "yellow")


def complain(label: str, text: str, colour: str) -> None:
    from rich.text import Text

    line = Text.assemble((f"{label}: ", f"bold {colour}"), _fit(text))
    console(stderr=True).print(line, soft_wrap=True)


def say_next(command: str) -> None:
    """Print the command to type next, such as `say_next("stats")`."""
    from rich.text import Text

    console().print(Text.assemble("Next: ", (inert(typed(command)), "bold")), soft_wrap=True)


def typed(command: str) -> str:
    """A command as the user would type it from where they are."""
    folder = FOLDER.get()
    place = "" if folder == Path() else f" -C {shell_word(folder)}"
    return f"blindmark{place} {command}"


def print_json(value: Any) -> None:
    """Print plain data or dataclasses. Control characters are escaped, and NaN becomes null."""
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    sys.stdout.write(
        re.sub("[\x7f-\U0010ffff]+", lambda run: json.dumps(run[0])[1:-1], text) + "\n"
    )


_QUIET_SECONDS = 2.0
_LOG_EVERY = 60


def plain_context() -> Context:
    """For an action that has a display of its own, or is always quick."""
    return Context(FOLDER.get(), warn)


@contextmanager
def working(doing: str = "Working") -> Iterator[Context]:
    """A context whose progress goes to stderr: as a bar, or in a log as a line for each step."""
    watcher = _Watcher(doing)
    watcher.start()
    try:
        yield Context(FOLDER.get(), warn, watcher.tell, partial(complain, colour="cyan"))
    finally:
        watcher.finished.set()
        watcher.join()


class _Watcher(Thread):
    def __init__(self, doing: str) -> None:
        super().__init__(daemon=True)
        self.finished = Event()
        self._state = (doing, 0, 0)

    def tell(self, step: str, done: int, total: int) -> None:
        self._state = (step, done, total)

    def run(self) -> None:
        if not self.finished.wait(_QUIET_SECONDS):
            (self._draw if console(stderr=True).is_terminal else self._log)()

    def _states(self) -> Iterator[tuple[str, int, int]]:
        yield self._state
        while not self.finished.wait(0.2):
            yield self._state

    def _draw(self) -> None:
        from rich.progress import Progress

        with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)
            for step, done, total in self._states():
                bar.update(task, description=step, completed=done, total=total or None)

    def _log(self) -> None:
        said, last = set(), monotonic()
        for step, done, total in self._states():
            name = step.partition(":")[0]
            # Only large or long work, so that a log never depends on a machine's load.
            if total >= 50_000 and name not in said:
                said.add(name)
                console(stderr=True).print(f"{name}…")
            elif total and monotonic() - last >= _LOG_EVERY:
                last = monotonic()
                console(stderr=True).print(f"{step} ({done:,} of {total:,})")
