"""`run` and `census`: asking the models."""

import gc
import sys
from collections.abc import Sequence
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blindmark.cli.common import console, print_json, say, say_next, warn, working
from blindmark.cli.options import Json, Now, Wait, options_of
from blindmark.errors import BadInput
from blindmark.text import count, inert

if TYPE_CHECKING:
    from blindmark.actions.asks import Asked, Asks, BatchFile, Preview
    from blindmark.actions.census import Census
    from blindmark.runner.census import Finding

_WORDS = {True: "yes", False: "no", None: "unknown"}


def run(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the exact requests, and send nothing.")
    ] = False,
    wait: Wait = False,
    now: Now = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Send at most N asks, in whole pairs.")
    ] = None,
    max_cost: Annotated[
        float | None,
        typer.Option(min=0, metavar="DOLLARS", help="Stop once the study has cost this much."),
    ] = None,
    retry_failed: Annotated[
        bool,
        typer.Option("--retry-failed", help="Also ask again what was cut off, empty or rejected."),
    ] = False,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this model. May be repeated.")
    ] = None,
    batch: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the asks in OpenAI's batch format instead."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Ask the models whatever is still to ask. Stop it at any time: it carries on from there.

    Exits 75 when a quota has paused it, and 1 when faults have left asks unanswered.

    Example: `blindmark run --limit 12`
    """
    # httpx does without its own command line, which is most of what it takes to import.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from blindmark.actions import asks

    if batch and (dry_run or wait or now or max_cost is not None):
        raise BadInput(
            "--batch sends nothing, so it takes none of --dry-run, --wait, --now and --max-cost",
            fix="Leave them out.",
        )
    which: dict[str, Any] = {"models": model or (), "retry_failed": retry_failed}
    gc.freeze()  # or each full collection, and the exit, walks every imported module
    result: Preview | BatchFile | Asked
    with working() as context:
        if dry_run:
            result = asks.preview(context, **which)
        elif batch:
            result = asks.write_batch(context, batch, limit=limit, **which)
        else:
            result = asks.run(context, limit=limit, max_cost=max_cost, wait=wait, now=now, **which)
    if isinstance(result, asks.Asked):
        _show_run(result, as_json)
    elif as_json:
        print_json(result)
    elif isinstance(result, asks.Preview):
        _show_preview(result, limit)
    elif result.file:
        say(f"Wrote {count(result.asks, 'ask')} to {batch}. Submit it, and fetch its results.")
        say_next("import batch RESULTS")
    else:
        say("Nothing is left to ask, so no file was written.")


def _show_preview(preview: "Preview", limit: int | None) -> None:
    for each in preview.requests:
        key = f"with the key in {each.key_variable}" if each.key_variable else "with no key"
        say(f"{each.model}, {each.condition}, item {each.item}", "bold")
        say(f"POST {each.url} {key}", "dim")
        say(each.body + "\n")
    rows = [
        ["" if at else each.what, ", ".join(k for k, v in each.values.items() if v == value), value]
        for each in preview.differences
        for at, value in enumerate(dict.fromkeys(each.values.values()))
    ]
    if rows:
        say("What differs between conditions", "bold")
        _show_table(("What", "In", "Is"), rows)
    _show_coverage(preview)
    most = f", at most {limit:,} of them in this run" if limit else ""
    say(f"{count(preview.planned, 'ask')} planned, {preview.to_ask:,} to send{most}.")
    say("Nothing was sent.")


def _show_run(asked: "Asked", as_json: bool) -> None:
    from blindmark.runner.stops import utc

    tally = asked.tally
    if as_json:
        stops = [
            {"model": name, **asdict(stop), "until": stop.until and utc(stop.until)}
            for name, stop in tally.stops.items()
        ]
        rest = {key: getattr(asked, key) for key in ("planned", "to_ask", "coverage", "warnings")}
        print_json({**vars(tally), "stops": stops, **rest})
    elif tally.responses or not tally.stops:
        _show_coverage(asked)
        say(_summary(asked))
    for warning in asked.warnings:
        warn(warning)
    if asked.error:
        raise asked.error
    if not as_json:
        say_next("run" if tally.stopped_by == "limit" else "status")


def _summary(asked: "Asked") -> str:
    tally, left = asked.tally, asked.to_ask
    if not tally.attempts and not tally.stopped_by:
        return "Nothing is left to ask."
    cost = "" if tally.cost is None else f", for ${tally.cost:.4f}"
    line = f"Got {count(tally.responses, 'response')} in {count(tally.attempts, 'attempt')}{cost}."
    causes = {
        "limit": " Stopped at the limit.",
        "cost": f" More would pass the cost cap of ${asked.cost_cap or 0:g}; --max-cost raises it.",
        "interrupt": " Interrupted; every reply that arrived is stored.",
    }
    return line + causes.get(tally.stopped_by or "", "") + (f" {left:,} to go." if left else "")


def _show_coverage(asks: "Asks") -> None:
    rows: list[list[str | int]] = [
        [cell.model, cell.condition, cell.planned, cell.responses, cell.failed.total(), cell.to_ask]
        for cell in asks.coverage
    ]
    _show_table(("Model", "Condition", "Planned", "Responses", "Failed", "To ask"), rows)


def _show_table(headers: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for at, header in enumerate(headers):
        numbers = any(isinstance(row[at], int) for row in rows)
        table.add_column(header, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(f"{v:,}" if isinstance(v, int) else inert(v) for v in row))
    console().print(table, "")


def census(
    ctx: typer.Context,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Look for more models at this endpoint.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable with that endpoint's key.")
    ] = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Also try every listed model that is free or local.")
    ] = False,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Try listed models whose id holds this, paid ones too."),
    ] = None,
    ask: Annotated[
        bool, typer.Option("--ask/--no-ask", help="Put one small question to each model.")
    ] = True,
    write: Annotated[
        bool, typer.Option("--write", help="Discover, and add those that answered to study.toml.")
    ] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Rewrite in study.toml the params that a model refuses.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check that each model is listed, answers today, and takes the parameters that it is given.

    Each model tried uses one ask of your quota. A study with no models looks at OpenRouter.

    Example: `blindmark census --base-url http://127.0.0.1:11434/v1 --write`
    """
    from blindmark.actions import census as action

    with working() as context:
        taken = action.census(context, **options_of(ctx, "as_json"))
    if as_json:
        print_json({key: value for key, value in vars(taken).items() if key != "error"})
    else:
        _show_census(taken)
    if taken.error:
        raise taken.error


def _show_census(taken: "Census") -> None:
    say(f"Census of {taken.at[:10]}, {taken.at[11:16]} UTC", "bold")
    for listing in taken.endpoints:
        if listing.models is None:
            continue
        prices = [free for free in listing.models.values() if free is not None]
        free = f"{sum(prices):,} of them free" if prices else "with no prices"
        say(f"{listing.address} lists {count(len(listing.models), 'model')}, {free}.")
        for each in taken.models:
            if each.address == listing.address and each.listed is False and listing.models:
                nearest = get_close_matches(each.model, listing.models, n=3, cutoff=0)
                say(f"It does not list {each.model}. Nearest: {', '.join(nearest)}.")
    rows = [
        [each.model, each.name or "no", _WORDS[each.listed], _WORDS[each.free], _verdict(each)]
        for each in (*taken.models, *taken.judges)
    ]
    if rows:
        say()
        _show_table(("Model", "In study", "Listed", "Free", "Answers"), rows)
    for change in taken.fixed:
        say(f"Changed {change}")
    if taken.written:
        say(f"Added {count(len(taken.written), 'model')} to study.toml.")
    elif new := sum(bool(each.answers) and not each.name for each in taken.models):
        say(f"To add the {count(new, 'new model')} to study.toml, run again with --write.")
    if taken.next and not taken.error:
        say_next(taken.next)


def _verdict(finding: "Finding") -> str:
    if finding.status is None:
        return "not asked"
    if not finding.answers:
        return f"{_WORDS[finding.answers]}: {finding.status.replace('_', ' ')} ({finding.detail})"
    return f"yes, but as {finding.served_model}" if finding.swapped else "yes"
