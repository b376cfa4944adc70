"""Small sheets, and the marking screen driven by key: headless, or in a real terminal."""

import asyncio
import os
import select
import struct
import subprocess
import sys
from contextlib import contextmanager

import pytest
from textual.events import Key

from blindmark.marker.app import MarkingApp
from blindmark.rubric.criterion import Mark
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric, Written
from blindmark.sheets.panes import Conversation, ResponsePane, Shown, Turn
from blindmark.sheets.rows import Contents
from blindmark.sheets.sheet import Sheet
from tests.support.rows import a_row, restored

RAG = Rubric(
    guidance="Judge the answer against the passages only.",
    written=(
        Written("correct", marks=(Mark("Yes", correct=True), Mark("No"))),
        Written("helpful", scale=(1, 5), help={"1": "Useless", "5": "Nothing to add"}),
        Written("faults", ticks=("made up", "off topic")),
    ),
)
CODE = "The **sum**:\n\n```python\ndef add(a, b):\n    return a + b\n```"


def row(number, response=None, part="myth", question=None, side_facts=()):
    question = question or f"What colour is sample {number}?"
    response = f"Reply {number}." if response is None else response
    return a_row(f"t{number}", part, question, "amber", "violet", response, side_facts)


def with_shown(plain, **columns):
    return restored(plain, more=tuple(Shown(*each) for each in columns.items()))


def conversation(number, *said, response=None):
    turns = tuple(Turn(("user", "assistant")[at % 2], text) for at, text in enumerate(said))
    more = (Conversation("conversation", turns=turns),)
    return restored(row(number, response), checked="", myth="", more=more)


def pair(number, left, right):
    sides = {"left": left, "right": right}
    more = tuple(ResponsePane(side, text, side=side) for side, text in sides.items())
    return restored(row(number, "", "preference"), checked="", myth="", more=more)


def write_sheet(folder, rows=3, rubrics=BUILT_IN):
    rows = [row(n + 1) for n in range(rows)] if isinstance(rows, int) else rows
    path = folder / "a.sheet"
    Sheet.write(path, Contents("s", "a", 1, rubrics, rows))
    return path


def marks_in(path):
    with Sheet(path) as sheet:
        return [sheet.entry(each.token).mark for each in sheet.rows()]


class Screen:
    """Each key is stamped with a time of the test's choosing, so no test waits or races."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self._clock = Key("", None).time + 1000

    async def settle(self):
        await self.pilot.pause(0)
        while self.app.is_running and self.app.screen._dirty_widgets:
            await self.pilot.pause(0.005)
        await self.pilot.pause(0)

    def _post(self, key, time=None):
        event = Key({"?": "question_mark"}.get(key, key), key if len(key) == 1 else None)
        event.time = time or event.time
        self.app.post_message(event)

    async def press(self, *keys, gap=2.0):
        """Press each key once the screen is painted, `gap` seconds after the key before."""
        for key in keys:
            self._clock += gap
            self._post(key, self._clock)
            await self.settle()

    async def type_ahead(self, *keys):
        """Send keys in one go, as a terminal delivers those that were typed blind."""
        now = Key("", None).time
        for key in keys:
            self._post(key, now)
        await self.settle()

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)


def on_screen(path, steps, size=(80, 24), intended=None):
    """Open a sheet, and run the coroutine function `steps` on its Screen."""

    async def run():
        with Sheet(path) as sheet:
            app = MarkingApp(sheet, intended)
            async with app.run_test(size=size) as pilot:
                screen = Screen(app, pilot)
                await pilot.pause()
                await screen.settle()
                await steps(screen)

    asyncio.run(run())


def after(path, *keys, **options):
    """The screen's text after some keys."""
    seen = []

    async def steps(screen):
        await screen.press(*keys)
        seen.append(screen.text if screen.app.return_code is None and not screen.app._exit else "")

    on_screen(path, steps, **options)
    return seen[0]


class Terminal:
    def __init__(self, process, fd):
        self.process, self._fd, self.output = process, fd, ""

    def _read(self):
        assert select.select([self._fd], [], [], 30)[0], self.output[-2000:]
        try:
            data = os.read(self._fd, 1 << 16)
        except OSError:
            data = b""
        self.output += data.decode(errors="replace")
        return data

    def send(self, keys, then=""):
        """Type, and read on until some text comes out."""
        start = len(self.output)
        os.write(self._fd, keys.encode())
        while then not in self.output[start:]:
            assert self._read(), self.output[-2000:]

    def finish(self, keys, code=0):
        """Type, and give what is printed once the screen has closed."""
        self.send(keys)
        while self._read():
            pass
        assert self.process.wait() == code, self.output[-2000:]
        return self.output.rpartition("\x1b[?1049l")[2]


@contextmanager
def in_terminal(*arguments, python=("-m", "blindmark"), **environment):
    termios = pytest.importorskip("termios", reason="it needs a POSIX terminal")
    import fcntl

    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    process = subprocess.Popen(
        [sys.executable, *python, *map(str, arguments)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"} | environment,
    )
    os.close(theirs)
    try:
        yield Terminal(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
