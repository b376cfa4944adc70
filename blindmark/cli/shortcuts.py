"""The plain forms of `mark` and `run`, which start sooner without Typer's parser."""

from pathlib import Path

from blindmark.cli.common import FOLDER
from blindmark.cli.mark import run_mark


def run_at_once(arguments: list[str]) -> bool:
    """Run the command if it is one of those forms, and say whether it was."""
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
        case _:
            return False
    return True
