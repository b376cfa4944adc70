"""No output replaces a file that the study read."""

import shutil
from pathlib import Path

import pytest

from tests.conftest import write_csv
from tests.support.builders import items, make_study, read_sheet


@pytest.fixture
def read(folder, cli):
    """The bytes of `r.csv`, which a study that is now marked has imported."""
    make_study(folder, items(3))
    rows = [{"item": f"q{i}", "model": m, "response": f"{m}{i}"} for m in "xy" for i in (1, 2, 3)]
    cli("import", "responses", write_csv("r.csv", rows))
    for reader in "ab":
        read_sheet(folder, reader, lambda row: "checked")
    return Path("r.csv").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "table --out r.csv",
        "table --out r.md",
        "versus x y --out r.csv",
        "report r.html",
        "trend . ../two ../three --html r.html",
        "sheet --reader a --out r.xlsx",
        "sheet --reader a --out r.txt",
        "guess --reader a --out r.html",
        "export r.csv",
        "backup r.csv",
    ],
)
def test_an_imported_file_is_not_replaced_under_any_name(cli, folder, read, command):
    for run in ("two", "three"):
        shutil.copytree(folder, folder.parent / run)
    out = Path("r.csv").rename(command.split()[-1])
    assert out.name in cli(*command.split(), code=2).err
    assert out.read_bytes() == read


def test_a_table_replaces_no_csv_but_an_earlier_table(cli, read):
    Path("r.csv").write_bytes(read + b"q1,z,added since\r\n")
    cli("table", "--out", "r.csv", code=2)
    assert Path("r.csv").read_bytes().startswith(read)
    cli("table", "--out", "t.csv")
    cli("versus", "x", "y", "--out", "t.csv")
    assert "first,second" in Path("t.csv").read_text()
    cli("table", "--out", "t.csv")
