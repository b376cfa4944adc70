"""How soon the marking screen shows its first row, and the next row after a key.

Method: each program runs in a real 80x24 pseudo-terminal. The clock starts when it is spawned, or
when a key is written, and stops when the row's own text comes out of the terminal. The yardstick
is a bare Textual app that shows a paragraph and swaps it on a key. The programs take turns, and
medians are compared. A first round, not counted, compiles the bytecode of all of them, as
installing does. A key's time includes saving the mark to disk.

The studies are half marked, by both readers. `mark --reader` is timed on a sheet that is already
issued; the one-off cost of issuing is printed apart.

Each kind of criterion, and a transcript of nine turns, then has a sheet of 400 rows to itself. The
key that is timed is the one that finishes a row. `--rows 0` leaves out the large sheet.

With --potato, Potato is served on loopback with the same 400 rows, and timed from its start to the
page that holds its first item. Install it in a virtual environment of its own:
`pip install potato-annotation`.
"""

import argparse
import fcntl
import json
import os
import pty
import re
import select
import socket
import sqlite3
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
from bytecode import keep_bytecode

from blindmark.actions.study import open_store
from blindmark.files.safe_csv import write_csv
from blindmark.readers.collection import collect_sheet
from blindmark.readers.delivery import deliver_sheet
from blindmark.sheets.rows import Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.text import now

BLINDMARK = [sys.executable, "-m", "blindmark"]
PROSE = "Many people say so, yet the evidence points the other way in nearly every case. "
CHINESE = "很多人都这么说，但几乎所有的证据都指向相反的方向。"
KEYS, TURNS = 15, 6
# The rest of its criterion's table, and the keys that answer a row.
KINDS = {
    "choice": ('marks = [{ name = "Yes", correct = true }, { name = "No" }]', "1"),
    "scale": ("scale = [1, 5]", "1"),
    "slider": ("scale = [0, 100]", "5\r"),
    "ticks": ('ticks = ["made up", "off topic", "rude"]', "1\r"),
    "checklist": ('checklist = "checks"', "121"),
    "highlights": ("highlights = { minor = 1, major = 5 }", "1\r"),
    "preference": ("prefer = 2", "1"),
    "transcript": ("scale = [1, 5]", "1"),
}
BARE = f"""
from textual.app import App
from textual.widgets import Static

class Bare(App):
    row = 0

    def compose(self):
        yield Static("R0x " + {PROSE * 6!r})

    def on_key(self, event):
        self.row += 1
        self.query_one(Static).update(f"R{{self.row}}x " + {PROSE * 6!r})

Bare().run()
"""


@contextmanager
def terminal(command: list[str]) -> Iterator[int]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    try:
        yield ours
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def wait_for(screen: int, text: str) -> None:
    seen = b""
    while text.encode() not in seen:
        if not select.select([screen], [], [], 120)[0]:
            raise TimeoutError(f"{text} never appeared")
        seen += os.read(screen, 1 << 16)


def first_row(command: list[str], text: str) -> float:
    start = time.perf_counter()
    with terminal(command) as screen:
        wait_for(screen, text)
        return time.perf_counter() - start


def key_times(command: list[str], texts: list[str], keys: str = "1") -> list[float]:
    """The time from the last of a row's keys to the next row."""
    times = []
    with terminal(command) as screen:
        wait_for(screen, texts[0])
        for text in texts[1:]:
            for key in keys:
                while select.select([screen], [], [], 0.15)[0]:
                    os.read(screen, 1 << 16)
                start = time.perf_counter()
                os.write(screen, key.encode())
            wait_for(screen, text)
            times.append(time.perf_counter() - start)
    return times


def make_study(folder: Path, rows: int, response: str) -> tuple[Path, float]:
    """A half-marked study. Gives reader a's sheet, and the seconds that issuing one took."""
    folder.mkdir()
    (folder / "study.toml").write_text("")
    write_csv(
        folder / "responses.csv",
        ["question", "checked", "myth", "model", "response"],
        (
            (f"Is claim {n // 10} true?", "No.", "Yes.", f"model-{n % 10}", f"R{n}x {response}")
            for n in range(rows)
        ),
    )
    command = [*BLINDMARK, "-C", str(folder), "import", "responses", "responses.csv"]
    subprocess.run(command, check=True, capture_output=True)
    with open_store(folder) as store:
        for reader in "ba":
            start = time.perf_counter()
            path = deliver_sheet(store, reader).path
            seconds = time.perf_counter() - start
            with Sheet(path) as sheet:
                half = (sheet.row(at + 1).token for at in range(rows // 2))
                sheet.append(
                    *(
                        Verdict(token, {"mark": "myth"}, "myth", at=now(), seconds=5)
                        for token in half
                    )
                )
            collect_sheet(store, path)
    return path, seconds


def make_kind(folder: Path, kind: str) -> Path:
    """Reader a's sheet of 400 rows, under one of KINDS."""
    folder.mkdir()
    (folder / "study.toml").write_text(f'[[rubric.criteria]]\nname = "good"\n{KINDS[kind][0]}')
    turns = [{"role": ("user", "assistant")[n % 2], "content": PROSE * 2} for n in range(8)]
    with (folder / "responses.jsonl").open("w") as file:
        for n in range(800 if kind == "preference" else 400):
            question = f"Is claim {n // 2} true?"
            row: dict[str, object] = {"model": f"model-{n % 2}", "response": f"R{n}x {PROSE * 6}"}
            if kind == "transcript":
                row["messages"] = [*turns, {"role": "user", "content": question}]
            else:
                row |= {"question": question, "checks": "Is polite.\nIs brief.\nGives a source."}
            print(json.dumps(row), file=file)
    command = [*BLINDMARK, "-C", str(folder), "import", "responses", "responses.jsonl"]
    subprocess.run(command, check=True, capture_output=True)
    with open_store(folder) as store:
        return deliver_sheet(store, "a").path


def coming(path: Path, rows: int) -> list[str]:
    """How each of the next rows to be marked begins."""
    with Sheet(path) as sheet:
        first = sheet.next_unmarked() or 1
        return [re.findall(r"R\d+x", repr(sheet.row(first + at)))[0] for at in range(rows)]


def potato_first_item(potato: Path, folder: Path) -> float:
    folder.mkdir()
    items = (json.dumps({"id": str(n), "text": f"R{n}x {PROSE * 6}"}) for n in range(400))
    (folder / "items.jsonl").write_text("\n".join(items))
    scheme = {"annotation_type": "radio", "name": "mark", "description": "Mark"}
    settings = {
        "annotation_task_name": "Marking",
        "task_dir": ".",
        "output_annotation_dir": "out",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "annotation_schemes": [{**scheme, "labels": ["checked", "myth", "other", "no answer"]}],
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [potato, "start", "config.yaml", "--host", "127.0.0.1", "-p", str(port)]
    quiet = subprocess.DEVNULL
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
        start = time.perf_counter()
        server = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
        try:
            while server.poll() is None:
                try:
                    account = {"email": "a", "pass": "benchmark", "action": "signup"}
                    page = client.post("/register", data=account, follow_redirects=True)
                except httpx.ConnectError:
                    time.sleep(0.02)
                    continue
                if PROSE not in page.text:
                    break
                return time.perf_counter() - start
            raise SystemExit("Potato did not show its first item.")
        finally:
            server.kill()
            server.wait()


def report(name: str, seconds: float, remark: str = "") -> None:
    print(f"{name:<48}{seconds * 1000:>9.1f} ms   {remark}", flush=True)


def time_first_rows(sheets: dict[str, Path], repeats: int) -> float:
    """Print each time to a first row, and give that of `mark FILE` on the smallest sheet."""
    programs = {"first paint, bare Textual app": ([sys.executable, "-c", BARE], "R0x")}
    for name, path in sheets.items():
        by_reader = ["-C", str(path.parent.parent), "mark", "--reader", "a"]
        for how, arguments in (("mark FILE", ["mark", str(path)]), ("mark --reader", by_reader)):
            programs[f"first row, {name}, {how}"] = (BLINDMARK + arguments, coming(path, 1)[0])
    rounds = [[first_row(*program) for program in programs.values()] for _ in range(repeats + 1)]
    bare, *ours = (median(times) for times in zip(*rounds[1:], strict=True))
    for name, seconds in zip(programs, (bare, *ours), strict=True):
        report(name, seconds, f"{seconds / bare:.2f}x bare (target 1.5x)" * (seconds is not bare))
    return ours[0]


def commit_time(path: Path) -> float:
    """What the disk alone takes to save anything safely. A busy disk shows here."""
    times = []
    with closing(sqlite3.connect(path, isolation_level=None)) as conn:
        conn.execute("CREATE TABLE saved (value)")
        for value in range(KEYS):
            time.sleep(0.05)
            start = time.perf_counter()
            conn.execute("INSERT INTO saved VALUES (?)", (value,))
            times.append(time.perf_counter() - start)
    return median(times)


def time_keys(sheets: dict[str, Path], folder: Path) -> None:
    def ours(path: Path, rows: int, keys: str = "1") -> list[float]:
        return key_times([*BLINDMARK, "mark", str(path)], coming(path, rows + 1), keys)

    def theirs(rows: int) -> list[float]:
        return key_times([sys.executable, "-c", BARE], [f"R{n}x" for n in range(rows + 1)])

    for name, path in sheets.items():
        _, keys = KINDS.get(name, ("", "1"))
        turns = [(theirs(KEYS), ours(path, KEYS, keys)) for _ in range(TURNS)]
        bare, seconds = (median(chain(*times)) for times in zip(*turns, strict=True))
        report("key to next paint, bare Textual app", bare)
        report(f"key to next row, {name}", seconds, f"{seconds / bare:.2f}x bare (target 2x)")
    report("one bare SQLite commit", commit_time(folder / "bare.db"), "(part of each key's time)")
    for script, text in (("English", PROSE), ("Chinese", CHINESE)):
        path, _ = make_study(folder / script, 24, text * (100_000 // len(text.encode()) + 1))
        report(f"key to a 100 KB response, {script}", median(ours(path, 10)), "(target 100 ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="rows of the large sheet")
    parser.add_argument("--repeats", type=int, default=41)
    parser.add_argument("--potato", type=Path, help="the path of the `potato` program")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, sheets = Path(scratch), {}
        keep_bytecode(folder)
        for rows in filter(None, (400, options.rows)):
            name = f"{rows:,} rows"
            sheets[name], seconds = make_study(folder / f"study-{rows}", rows, PROSE * 6)
            report(f"issuing {name}, once", seconds)
        sheets |= {kind: make_kind(folder / kind, kind) for kind in KINDS}
        first = time_first_rows(sheets, options.repeats)
        if options.potato:
            runs = (folder / f"potato-{run}" for run in range(3))
            theirs = median(potato_first_item(options.potato.absolute(), run) for run in runs)
            report("first item of 400, Potato", theirs, f"{theirs / first:.1f}x ours (target 5x)")
        time_keys(sheets, folder)


if __name__ == "__main__":
    main()
