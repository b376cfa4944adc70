"""Which module holds each command, and the options that come before it."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from blindmark import __version__
from blindmark.cli.common import FOLDER
from blindmark.cli.options import Listing

# Help panel: {command: "module:name"}. The name is a function, or a Typer of subcommands.
COMMANDS = {
    "Most studies need only these": {
        "init": "start:init",
        "import": "imports:app",
        "mark": "screens:mark",
        "status": "start:status",
        "stats": "results:stats",
        "report": "results:report",
    },
    "Try it": {"demo": "screens:demo"},
    "Plan": {
        "power": "plan:power",
        "audit": "plan:audit",
        "seal": "plan:seal",
        "amend": "plan:amend",
        "retire": "plan:retire",
    },
    "Ask the models": {
        "census": "run:census",
        "run": "run:run",
        "capture": "capture:capture",
    },
    "Work with readers": {
        "sheet": "sheets:sheet",
        "collect": "sheets:collect",
        "pilot": "sheets:pilot",
        "deal": "sheets:deal",
        "judge": "judge:judge",
        "bench": "judge:bench",
        "qualify": "judge:qualify",
        "guess": "sheets:guess",
    },
    "More results": {
        "table": "results:table",
        "versus": "results:versus",
        "review": "screens:review",
        "agree": "agree:agree",
        "compare": "runs:compare",
        "trend": "runs:trend",
    },
    "The record": {
        "export": "proof:export",
        "verify": "proof:verify",
        "backup": "proof:backup",
    },
}


def _hide_flag_types(command: Any, ctx: Any) -> None:
    """Typer's help shows `<bool>` after a flag, as if it took a value."""
    for each in (command, *getattr(command, "commands", {}).values()):
        for parameter in each.get_params(ctx):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""


class _Commands(TyperGroup):
    """Imports a command's module only when it is used."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_flag_types(self, ctx)
        super().format_help(ctx, formatter)

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for panel in COMMANDS.values() for name in panel]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for panel, commands in COMMANDS.items():
            if cmd_name in commands:
                module, name = commands[cmd_name].split(":")
                target = getattr(import_module(f"blindmark.cli.{module}"), name)
                if not isinstance(target, typer.Typer):
                    single = typer.Typer(add_completion=False, rich_markup_mode="markdown")
                    single.command(cmd_name, cls=Listing)(target)
                    target = single
                command: Any = typer.main.get_command(target)
                command.name, command.rich_help_panel = cmd_name, panel
                _hide_flag_types(command, ctx)
                return command
        # Typer suggests the near name from the keys of this mapping.
        self.commands = dict.fromkeys(self.list_commands(ctx), self)
        return None


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"blindmark {__version__}")
        raise typer.Exit


@app.callback()
def _blindmark(
    folder: Annotated[
        Path | None,
        typer.Option("-C", metavar="DIR", help="The study's folder, if not the current one."),
    ] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Blind double marking of model answers.

    Example: `blindmark demo`
    """
    FOLDER.set(folder or Path())


def run_command(arguments: list[str]) -> None:
    typer.main.get_command(app).main(arguments, prog_name="blindmark")
