"""A study that goes on, taken through the commands. An answer's text says whether it is right."""

from pathlib import Path

from blindmark.sheets.sheet import Sheet
from tests.conftest import write_csv
from tests.support.rows import as_stored
from tests.support.teams import mark


def honestly(row):
    return "correct" if "right" in as_stored(row).response else "incorrect"


class Weeks:
    """Every question is answered rightly, and in the same words, unless a week says otherwise."""

    def __init__(self, cli, toml="", n=40, readers=("a", "b")):
        self.cli, self.n, self.readers, self.files = cli, n, readers, 0
        self.toml = f'rubric = "correct"\nreaders = {list(readers)}\n{toml}'
        Path("study.toml").write_text(f"{self.toml}\n[analysis]\nresamples = 1000\n")

    def rows(self, wrong=(), reworded=(), model="bot"):
        return [
            {
                "item": f"q{i}",
                "question": f"Question {i}?",
                "checked": "Yes",
                "model": model,
                "response": f"A {'bad' if i in wrong else 'right'} answer to {i}."
                + (f" Said in file {self.files + 1}." if i in reworded else ""),
            }
            for i in range(self.n)
        ]

    def arrive(self, *options, rows=None, **changes):
        rows = rows or self.rows(**changes)
        self.files += 1
        return self.cli("import", "responses", write_csv(f"week{self.files}.csv", rows), *options)

    def sheet(self, reader, *options):
        with Sheet(Path(self.cli("sheet", "-r", reader, *options, "--json").json["path"])) as sheet:
            return [as_stored(row).response for row in sheet.rows()]

    def read(self, choose=honestly, readers=None):
        for reader in readers or self.readers:
            mark(Path(self.cli("sheet", "-r", reader, "--json").json["path"]), choose)

    def finish(self, **changes):
        self.arrive(**changes)
        self.read()
        self.cli("table", "--json")

    def table(self, *options):
        cells = self.cli("table", "--json", *options).json["cells"]
        return {cell["by"]["model"]: cell["span"][0] for cell in cells}

    def verify(self):
        """Export the study, and check that by its own script."""
        from blindmark.proof.verifier.checks import verify_export

        folder = Path(f"export{len(list(Path().glob('export*')))}")
        self.cli("export", folder)
        verdict = verify_export(folder)
        assert verdict["passed"], [each for each in verdict["checks"] if each["failures"]]
        return folder
