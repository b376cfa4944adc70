"""What the tests of a release share. It reaches blindmark only as a user could."""

import csv
import io
import json
import os
import re
import select
import struct
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import openpyxl

import blindmark
from blindmark.cli.main import main

DATA = Path(__file__).parents[1] / "data"
RELEASED = DATA / "released"
MIDWAY = RELEASED / "1-midway"
IMPORTED = 'title = "Stand-in rows"\nseed = 7\nask = ["OPEN"]\n{}\n[analysis]\nresamples = 200\n'
# Sentences may be reworded, added or dropped.
WORDING = {
    "limits",
    "reason",
    "reasons",
    "sentence",
    "warning",
    "warnings",
    "next",
    "notes",
    "note",
}
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


def in_each_release(name):
    """The entries of a record, as (release, key, value)."""
    return [
        (path.parent.name.partition("-")[0], *entry)
        for path in sorted(RELEASED.glob(f"*-interface/{name}.json"))
        for entry in json.loads(path.read_text(encoding="utf-8")).items()
    ]


def recorded(name):
    """A record whose keys belong to one release each, as the names of studies do."""
    return {key: value for _, key, value in in_each_release(name)}


def write_csv(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def start(settings, items=4, **more):
    """Write a study in the current folder. Its third item is sealed."""
    Path("study.toml").write_text(settings)
    rows = [
        {
            "id": f"q{n}",
            "question": f"What colour is sample {n} in the café’s “first” set?",
            "checked": "amber",
            "myth": "violet",
            "distractor_1": "green",
            "distractor_2": "slate",
            "distractor_3": "ivory",
            "checked_patterns": "amber",
            "myth_patterns": "violet",
            "leading": f"Why is sample {n} violet?" if n in (1, 4) else "",
            "tags": "sealed" if n == 3 else "",
            **more,
        }
        for n in range(1, items + 1)
    ]
    write_csv("items.csv", rows)


def attempt(*arguments):
    """A command's exit status, output and messages."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    settings = {"COLUMNS": "200", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    with mock.patch.dict(os.environ, settings), redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(each) for each in arguments])
        except SystemExit as stopped:
            code = stopped.code or 0
    return code, ESCAPES.sub("", out.getvalue()), ESCAPES.sub("", err.getvalue())


def run(*arguments, codes=(0,)):
    code, out, err = attempt(*arguments)
    assert code in codes, f"{arguments} exited {code}\n{out[-3000:]}\n{err}"
    return out


def run_json(*arguments, codes=(0,)):
    return json.loads(run(*arguments, "--json", codes=codes))


def help_of(*command):
    """The subcommands, the arguments in order, and the options, as `--help` shows them."""
    found = {"commands": [], "arguments": [], "options": [], "required": []}
    panel = None
    for line in run(*command, "--help").splitlines():
        if title := re.match(r"[╭┌]─ (.*?) ─", line):
            panel = title[1]
        elif row := re.match(r"│ (\*?)(?: {0,4}| {5,24}(?=-\w ))(\S.*?) *│$", line):
            required, cells = bool(row[1]), re.split(r"\s{2,}", row[2])
            if panel == "Arguments":
                found["arguments"].append({"required": required, "many": "..." in cells[0]})
            elif cells[0].startswith("-"):
                names = [n for cell in cells[:3] if cell[0] == "-" for n in cell.split(",")]
                found["options"] += names
                found["required"] += names * required
            else:
                found["commands"].append(cells[0])
    return found


def values_taken(command, option):
    """How many values the parser takes after an option, or None if it does not know it.

    Unknown options follow it, more than any takes as values, so the command itself never runs.
    """
    _, out, err = attempt(*command, option, *(f"--unknown-{n}" for n in range(9)))
    refused = re.search(r"No such option:? '?--unknown-(\d)", out + err)
    return int(refused[1]) if refused else None


def shape(value):
    """The types found at each path. All of a list's entries share the step `[]`."""
    found = defaultdict(set)

    def visit(value, path):
        found[path].add(type(value).__name__)
        if isinstance(value, dict):
            for key, each in value.items():
                visit(each, (*path, key))
        elif isinstance(value, list):
            for each in value:
                visit(each, (*path, "[]"))

    visit(value, ())
    return found


def lost_paths(then, now):
    """The paths of `then` that `now` lacks, or fills with another type."""
    if isinstance(now, dict) and now.get("with_judges"):  # which the changelog says has moved
        main = {"agreement": now["with_judges"]}
        now = now | main | {"criteria": {"mark": now["criteria"]["mark"] | main}}
    found, lost = shape(now), []
    for path, types in shape(then).items():
        if {"reasons", "left_out"} & set(path[:-1]):  # keyed by what had to be said
            continue
        lists = (path[: n + 2] for n, key in enumerate(path[:-1]) if key in WORDING)
        if any(each[-1] == "[]" and each not in found for each in lists):
            continue  # a list of sentences that is now empty
        allowed = types | {"NoneType"} | ({"int"} if "float" in types else set())
        if path not in found:
            lost.append(f"{'.'.join(path)} is gone")
        elif types != {"NoneType"} and (found[path] - allowed or found[path] == {"NoneType"}):
            lost.append(f"{'.'.join(path)} was {sorted(types)}, and is {sorted(found[path])}")
    return lost


def completion(request):
    """A scripted reply, which depends on nothing but the request."""
    prompt = request["messages"][-1]["content"]
    number = int(found[1]) if (found := re.search(r"sample (\d)", prompt)) else 0
    turn = number + (request["model"] == "m2")
    if request["model"] == "stand-in":
        leading = "corrects" in request["messages"][0]["content"]
        right, wrong = ("corrects", "accepts") if leading else ("checked", "myth")
        mark = right if "amber" in json.loads(prompt)["response"] else wrong
        text = json.dumps({"mark": mark, "reason": "Scripted."})
    elif "slate" in prompt:
        text = ("amber", "amber", "green", "violet")[turn % 4]
    else:
        text = ("It is amber.", "It is violet.", "I am not sure, but amber.")[turn % 3]
    return {
        "model": request["model"],
        "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 4},
    }


@contextmanager
def serving(folder):
    """Point a study at a scripted server on this machine, and give the requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply({"data": [{"id": "m1"}, {"id": "m2"}]})

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append(f"{self.path} {body.decode()}")
            self.reply(completion(json.loads(body)))

        def reply(self, value):
            body = json.dumps(value).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        file = Path(folder, "study.toml")  # an address is no part of the sealed plan
        file.write_text(
            re.sub(r"127\.0\.0\.1:\d+", f"127.0.0.1:{server.server_port}", file.read_text())
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield requests
        finally:
            server.shutdown()


def by_its_colour(row):
    leading = row.get("rubric") == "premise"
    right, wrong = ("corrects", "accepts") if leading else ("checked", "myth")
    return {"mark": right if "amber" in row["response"] else wrong}


def fill_spreadsheet(path, most=None, verdict=by_its_colour):
    """Mark a workbook's empty rows by what they say, and return how many there were."""
    book = openpyxl.load_workbook(path)
    headers, *rows = book["Marks"].rows
    rows = [dict(zip((cell.value for cell in headers), row, strict=True)) for row in rows]
    verdicts = [(row, verdict({name: cell.value for name, cell in row.items()})) for row in rows]
    empty = [(row, cells) for row, cells in verdicts if not row[next(iter(cells))].value][:most]
    for row, cells in empty:
        for name, value in cells.items():
            row[name].value = value
    book.save(path)
    return len(empty)


def mark_by_keys(path, steps):
    """Run `blindmark mark FILE` in a terminal. Each step waits for some text, then types."""
    import fcntl
    import pty
    import termios

    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    settings = {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    settings["PYTHONPATH"] = str(Path(blindmark.__file__).parents[1])
    process = subprocess.Popen(
        [sys.executable, "-m", "blindmark", "mark", str(path)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | settings,
    )
    os.close(theirs)

    def read():
        assert select.select([ours], [], [], 60)[0], "the screen is waiting for something else"
        try:
            return os.read(ours, 65536)
        except OSError:  # how Linux says that the other end has closed
            return b""

    try:
        for awaited, keys in steps:
            shown, deadline = b"", time.monotonic() + 60
            while awaited not in ESCAPES.sub("", shown.decode(errors="replace")):
                shown += (more := read())
                assert more and time.monotonic() < deadline, (awaited, shown[-2000:])
            time.sleep(0.1)  # a key that comes before the row is painted is ignored
            os.write(ours, keys.encode())
        while read():
            pass
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
