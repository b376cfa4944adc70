"""`init` and `status`."""

from pathlib import Path
from typing import Annotated

import typer

from blindmark.cli.common import FOLDER, console, plain_context, print_json, say, say_next
from blindmark.cli.options import Json
from blindmark.text import count


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")] = Path(),
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A question bank, copied into the study.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A model to ask. Repeat for more.")
    ] = None,
    provider: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="openai, anthropic, gemini, azure, ollama or openrouter."
        ),
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Any other endpoint, or an Azure resource.")
    ] = None,
    reader: Annotated[
        list[str] | None, typer.Option(metavar="R", help="A reader's name. Give one for each.")
    ] = None,
    rubric: Annotated[
        str | None,
        typer.Option(
            "--kind",
            "--rubric",
            metavar="NAME",
            help="myths (the default), correctness, refusals, rag, helpfulness, agent, checklist, "
            "translation or preference; or a rubric's name.",
        ),
    ] = None,
    earlier: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Start the next run of this earlier study."),
    ] = None,
) -> None:
    """Start a study, with a commented study file for its kind.

    Example: `blindmark init my-study --kind correctness`
    """
    from blindmark.actions import start
    from blindmark.study.authorship.ready_made import KINDS

    FOLDER.set(FOLDER.get() / folder)
    started = start.init(
        plain_context(),
        items=items,
        models=model or (),
        base_url=base_url,
        provider=provider,
        readers=reader or (),
        rubric=rubric,
        earlier=earlier,
    )
    if started.source:
        say(f"Read {count(started.items, 'item')} from {started.source}:")
        say("\n".join(started.columns))
    say(f"Wrote {started.path}. Its comments explain each setting.", "bold")
    if not (rubric or earlier):
        say("It is a study of myths. For another kind, start afresh with --kind:")
        say("\n".join(f"  {name:13}{asks}" for name, (_, asks) in KINDS.items()))
    elif rubric and rubric.casefold() == "preference":
        say("For a file with two responses to a row, use import pairs.")
    say_next("census" if model else "status" if earlier or provider else "import responses FILE")


def status(as_json: Json = False) -> None:
    """Show what is done, and the command to type next. It never shows a mark.

    Example: `blindmark status`
    """
    from blindmark.actions import start
    from blindmark.report.render.terminal import print_sections
    from blindmark.results.status import status_sections

    standing = start.status(plain_context())
    if as_json:
        return print_json(standing)
    print_sections(console(), status_sections(standing))
    return say_next(standing.next.removeprefix("blindmark "))
