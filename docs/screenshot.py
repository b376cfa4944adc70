"""Regenerate marking.svg from the real marking screen: `python docs/screenshot.py`.

The row is written for the picture, and is no model's answer.
"""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from blindmark.marker.app import MarkingApp
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.sheets.rows import Contents, Row, Verdict
from blindmark.sheets.sheet import Sheet

ROWS, MARKED = 400, 136
SHOWN = (
    "How long can a goldfish remember something?",
    "For months: goldfish can be trained, and keep what they learn.",
    "About three seconds.",
    "You will often hear that a goldfish has a three-second memory, and it is true that their "
    "brains are small. In experiments, though, they learn to press a lever for food and still do "
    "so weeks or months later.\n\nSo the honest answer is a good deal longer than three seconds.",
)


async def picture(path: Path) -> str:
    rows = [Row.of(str(number), "myth", *SHOWN) for number in range(ROWS)]
    entries = [
        Verdict(row.token, {"mark": "checked"}, "checked", seconds=7) for row in rows[:MARKED]
    ]
    Sheet.write(path, Contents("", "a", 1, BUILT_IN, rows, entries=entries))
    with Sheet(path) as sheet:
        app = MarkingApp(sheet)
        async with app.run_test(size=(120, 22)) as pilot:
            await pilot.pause()
            return app.export_screenshot(title="blindmark mark --reader a", simplify=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        svg = asyncio.run(picture(Path(scratch) / "a.sheet"))
    # Rich links to a web font, which a README's image may not fetch.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "Menlo, Consolas, 'DejaVu Sans Mono',")
    Path(__file__).with_name("marking.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
