"""Options that several commands take."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Early = Annotated[
    bool,
    typer.Option("--early", help="Look before all have handed in. Every later report says so."),
]
Reader = Annotated[str, typer.Option("--reader", "-r", metavar="R", help="A reader of the study.")]
Wait = Annotated[bool, typer.Option("--wait", help="Sleep through a spent quota.")]
Now = Annotated[bool, typer.Option("--now", help="Ask even before a quota's reset.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text encoding, if the guess is wrong.")
]
Worksheet = Annotated[str | None, typer.Option(metavar="NAME", help="Which one of an xlsx file.")]


class Listing(TyperCommand):
    """A repeatable option whose metavar ends in dots takes every value up to the next option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {p.opts[0] for p in self.params if p.multiple and (p.metavar or "").endswith("...")}
        spread, flag = list[str](), None
        for word in args:
            if word.startswith("-"):
                flag = word if word in lists else None
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)


Rate = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A name from the study's rates, a mark or a tick."),
]


Criterion = Annotated[
    str | None, typer.Option(metavar="NAME", help="This criterion, and not the first.")
]


def options_of(ctx: typer.Context, *less: str) -> dict[str, Any]:
    """A command's options, for an action whose keywords have the same names.

    One that has no value is left to the action's default.
    """
    given = ((name, value) for name, value in ctx.params.items() if value is not None)
    return {name: value for name, value in given if name not in ("json", *less)}
