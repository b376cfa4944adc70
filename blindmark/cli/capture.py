"""`capture`: answers from chat apps. It is plain lines, so that copy and paste work as usual."""

import sys
from contextlib import suppress
from datetime import datetime, timedelta
from time import time
from typing import TYPE_CHECKING, Annotated

import typer

from blindmark.cli.common import console, plain_context, say, say_next, warn
from blindmark.text import count, inert, now

if TYPE_CHECKING:
    from blindmark.runner.captures import DueCapture

END = "/end"


def capture(
    app: Annotated[
        str, typer.Option(metavar="NAME", help="The chat app that you will paste into.")
    ],
    plan: Annotated[
        str | None, typer.Option(metavar="NAME", help="The account's plan, such as Free.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Its name in results, if not the app's."),
    ] = None,
    maker: Annotated[str | None, typer.Option(metavar="NAME", help="Who makes the app.")] = None,
    condition: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this condition. May be repeated.")
    ] = None,
) -> None:
    """Record a chat app's answers: it shows each question to paste, and takes the answer back.

    A try has 12 minutes unless the study says otherwise. There is one retry, and never a third try.

    Example: `blindmark capture --app ChatGPT --plan Free`
    """
    from blindmark.actions import asks

    if sys.stdin.isatty():
        # Without it, a terminal silently cuts a pasted line at one to four thousand characters.
        with suppress(ImportError):
            import readline

            readline.set_auto_history(False)
    done = asks.capture(
        plain_context(),
        app,
        lambda turn: not _begins(turn) or _answered(turn, plan),
        name=name,
        maker=maker,
        conditions=condition or (),
    )
    if done.left:
        say(f"\n{count(done.left, 'ask')} left for {done.model}. The same command carries on.")
    else:
        say(f"Nothing is left to capture for {done.model}.")
        say_next("status")


def _begins(turn: "DueCapture") -> bool:
    say()
    console().rule(inert(turn.title), align="left")
    say(turn.prompt)
    console().rule()
    say(f"Paste that into a fresh chat in {turn.app}, and send it.")
    choice = _one_of("Enter starts the clock, s skips, q quits: ", "", "s", "q")
    if choice == "q":
        raise EOFError
    return choice == ""


def _answered(turn: "DueCapture", plan: str | None) -> bool:
    """Take one answer, and return whether it counts."""
    from blindmark.runner.captures import Pasted
    from blindmark.study.statuses import Status

    due = f"{datetime.now() + timedelta(minutes=turn.minutes):%H:%M} ({turn.minutes:g} minutes)"
    say(f"Paste the answer by {due}, then type {END} on a new line.")
    say(f"If the app gave none, type {END} alone.", "dim")
    at, started = now(), time()
    text = _lines_until_end()
    pasted = Pasted(turn.app, at, max(0, time() - started), text, plan or turn.plan)
    try:
        earlier = f" [{inert(turn.shown)}; - for none]" if turn.shown else " (Enter for none)"
        typed = input(f"Model shown{earlier}: ").strip()
        pasted.shown = None if typed == "-" else typed or turn.shown
        searched = _one_of("Did it search the web? y, n, or Enter if unsure: ", "y", "n", "")
        pasted.web_search = {"y": True, "n": False}.get(searched)
    finally:  # quitting at these questions must not lose the answer
        status = turn.save(pasted)
    if status is Status.OK:
        say("Saved.", "green")
        return True
    what = "it came after the time limit" if status is Status.TIMED_OUT else "no answer"
    warn(
        f"{what}. The try is on record, and not scored."
        + (" That was the last try." if turn.is_last else "")
    )
    return False


def _one_of(prompt: str, *choices: str) -> str:
    words = {"yes": "y", "no": "n", "skip": "s", "quit": "q"}
    while True:
        typed = input(prompt).strip().lower()
        if (choice := words.get(typed, typed)) in choices:
            return choice


def _lines_until_end() -> str:
    lines = []
    try:
        while (line := input()).strip() != END:
            lines.append(line)
    except EOFError:
        if not lines:
            raise
    return "\n".join(lines).strip("\r\n")
