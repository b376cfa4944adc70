"""`import responses --metric`."""

import pytest

from blindmark.actions.study import open_store
from blindmark.db.kept import kept_column
from tests.conftest import write_csv
from tests.support.builders import items, make_study


def scored(*cells):
    rows = ({"item": f"q{n}", "response": "Amber.", "BLEU": c} for n, c in enumerate(cells, 1))
    return write_csv("rows.csv", list(rows))


def test_any_numbers_are_kept_and_a_missing_one_is_no_zero(cli, folder):
    make_study(folder, items(7))
    cells = "-3", "5.6E-05", "", "NaN", "1,200.5", "80%", "TRUE"
    cli("import", "responses", scored(*cells), "--metric", "BLEU")
    again = cli("import", "responses", scored("-3.0"), "--metric", "bleu", "--same-run")
    with open_store(folder) as store:
        kept = {pk: float(cell) for pk, cell in kept_column(store, "metric:bleu")}
    assert kept == {1: -3, 2: 0.000056, 5: 1200.5, 6: 0.8, 7: 1} and "Added nothing" in again.out


@pytest.mark.parametrize("cell", ["good", "inf", "1e200", "--1"])
def test_what_is_no_number_refuses_the_file(cli, folder, cell):
    make_study(folder, items(2))
    said = cli("import", "responses", scored("1", cell), "--metric", "BLEU", code=2).err
    assert "row 3" in said and f'"BLEU" holds "{cell}"' in said
    with open_store(folder) as store:
        assert not store.length("attempts")
