"""The `blindmark` command: how it starts, and how errors end."""

import atexit
import gc
import io
import os
import sqlite3
import sys
from glob import glob
from pathlib import Path

from blindmark.cli.common import FOLDER, complain
from blindmark.cli.mark import run_mark
from blindmark.errors import BlindmarkError, CannotSave
from blindmark.files.sqlite import explain


def _folder_first(arguments: list[str]) -> list[str]:
    """Let `-C DIR` come after the command's name as well as before it."""
    if "-C" not in arguments[:-1]:
        return arguments
    at = arguments.index("-C")
    return [*arguments[at : at + 2], *arguments[:at], *arguments[at + 2 :]]


def expanded(arguments: list[str]) -> list[str]:
    """With `~` and wildcards worked out, which Windows' shells leave to the program."""
    words = []
    for word in arguments:
        if word.startswith(("~/", "~\\")):
            word = os.path.expanduser(word)  # noqa: PTH111
        wild = "*" in word or "?" in word
        words += (wild and sorted(glob(word.replace("[", "[[]")))) or [word]  # noqa: PTH207
    return words


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit with its status."""
    windows = os.name == "nt"
    # There, what is redirected would take an old code page. Any encoding may lack a character.
    encoding = "utf-8" if windows and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if arguments is None:
        # Searching the imported modules for cycles, and again at exit, is a fifth of a short run.
        gc.set_threshold(50_000, 30)
        atexit.register(gc.freeze)
        # No matrix here is large enough to repay the threads that NumPy and SciPy would start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        arguments = expanded(sys.argv[1:]) if windows else sys.argv[1:]
    arguments = _folder_first(arguments)
    try:
        _run(arguments)
        sys.exit(0)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except MemoryError:
        complain("Error", "memory ran out\nClose other programs, or split the file.", "red")
        sys.exit(2)
    except (BlindmarkError, OSError, sqlite3.Error) as raised:
        error = _as_message(raised)
        if error is None:
            raise
        complain("Error" if error.exit_code == 2 else "Stopped", str(error), "red")
        sys.exit(error.exit_code)


def _as_message(error: BlindmarkError | OSError | sqlite3.Error) -> BlindmarkError | None:
    if isinstance(error, sqlite3.Error):
        return explain(error, None)
    if isinstance(error, OSError):
        fix = "Check the path, its permissions and the free space."
        return CannotSave(error.strerror or str(error), where=error.filename, fix=fix)
    return error


def _run(arguments: list[str]) -> None:
    """The plain forms of `mark`, `run` and `stats` start sooner without Typer's parser."""
    has_folder = len(arguments) > 2 and arguments[0] == "-C"
    FOLDER.set(Path(arguments[1]) if has_folder else Path())
    match arguments[2 * has_folder :]:
        case ["mark", "--reader" | "-r", reader]:
            run_mark(None, reader)
        case ["mark", file] if not file.startswith("-"):
            run_mark(Path(file), None)
        case ["run"]:
            from blindmark.cli.run import run

            run()
        case ["stats"]:
            from blindmark.cli.brief import print_brief

            print_brief()
        case _:
            from blindmark.cli.commands import run_command

            run_command(arguments)
