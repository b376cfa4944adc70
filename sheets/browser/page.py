"""Writing a sheet as one HTML file, which asks nothing of any server."""

import hashlib
import zlib
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec

from blindmark.files.atomic import write_text
from blindmark.files.pictures import data_address, held
from blindmark.files.web import policy_source
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.browser.marks_file import FORMAT, saved_name
from blindmark.sheets.browser.maths import Tree, mathml
from blindmark.sheets.codec import StoredVerdict
from blindmark.sheets.markup import WHOLE, Part, parsed
from blindmark.sheets.panes import Conversation, Pane
from blindmark.sheets.rows import Contents, Row

ENDINGS = (".html", ".htm")
# In the order in which they run. Each may use what an earlier one declares.
_SCRIPTS = """
    text pictures markdown marks_file codec highlights slider kinds checks history log session
    turns view dialogs keys main
"""
_PICTURE = '<script id="picture-{}" type="text/plain">{}</script>\n'
_SIGNATURE = b'<meta name="generator" content="blindmark sheet">'


def write_page(path: Path, contents: Contents, *, aside: str = "", issue: str = "") -> None:
    """It holds no more than `Sheet.write` does. `aside` is as for `saved_name`.

    `issue` tells it from the reader's other pages, in its title and the name of its saved file.
    """
    study, reader, batch, rubrics, rows, entries, pictures = contents
    sheet = {
        "format": FORMAT,
        "study": study,
        "reader": reader,
        "batch": batch,
        "saves_as": saved_name(reader, aside or issue),
        "issue": issue,
        "rubrics": {part: _rubric(rubric) for part, rubric in rubrics.items()},
        "rows": [_row(row) for row in rows],
        "entries": [*map(StoredVerdict.of, entries)],
    }
    # With no "<" in it, no response can end the element that holds the data.
    data = msgspec.json.encode(sheet).replace(b"<", rb"\u003c")
    shown = held([msgspec.json.encode(sheet["rows"]).decode()], pictures)
    style, scripts = _template("sheet.css"), [_template(f"{name}.js") for name in _SCRIPTS.split()]
    page = Template(_template("sheet.html")).substitute(
        store=hashlib.sha256(msgspec.json.encode([study, reader])).hexdigest()[:32],
        style=style,
        style_hash=policy_source(style),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
        script_hashes=" ".join(map(policy_source, scripts)),
        check=zlib.crc32(data),
        data=data.decode(),
        pictures="".join(_PICTURE.format(name, data_address(shown[name])) for name in shown),
    )
    write_text(path, page)


def is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(500)


def _rubric(rubric: Rubric) -> dict[str, object]:
    """`criteria` are answered in turn. The options of the `optional` ones are live throughout."""
    optional = [_criterion(each) for each in rubric.criteria if not each.required]
    return {
        "guidance": rubric.guidance,
        "criteria": [*map(_criterion, rubric.required)],
        "optional": optional,
    }


def _criterion(criterion: Criterion) -> dict[str, object]:
    options = [
        {"key": key, "name": mark.name, "help": mark.help}
        for key, mark in zip(criterion.keys, criterion.options(), strict=True)
    ]
    told = {name: getattr(criterion, name) for name in ("name", "title", "noun", "prompt")}
    return {**told, "kind": criterion.widget, "options": options}


def _row(row: Row) -> dict[str, object]:
    shown = {"token": row.token, "part": row.part, "panes": row.panes, "options": row.options}
    markup = [[*map(_markup, _prose(pane))] for pane in row.panes]
    return {**shown, "markup": markup if any(map(any, markup)) else None}


def _prose(pane: Pane) -> list[str]:
    """A text for each of its turns, or its one text. What a tool gave is data, and stays as is."""
    if isinstance(pane, Conversation):
        return [
            "" if turn.result_of or turn.role == "tool" else turn.content for turn in pane.turns
        ]
    return [pane.text]


def _markup(text: str) -> list[Tree]:
    """Its blocks as markdown.js reads them, or none if it is plain."""

    def tree(part: Part) -> Tree:
        if part.kind == "maths" and (formula := mathml(text[part.start : part.end])):
            return [*part[:3], formula]
        return [*part[:3], *map(tree, part.parts)]

    blocks = parsed(text) if len(text) <= WHOLE else []
    plain = all(b.kind == "paragraph" and b.parts == (Part("text", *b[1:3]),) for b in blocks)
    return [] if plain else [*map(tree, blocks)]


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")
