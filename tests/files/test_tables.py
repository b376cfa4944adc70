import csv
import json
import zipfile
from datetime import datetime

import pytest
from openpyxl import Workbook

from blindmark.errors import BadInput
from blindmark.files import limits
from blindmark.files.safe_csv import write_csv
from blindmark.files.tables.cells import as_amount, as_count, label, mark_key
from blindmark.files.tables.table import read_table
from blindmark.files.tables.times import as_time

HEADERS = ["id", "question", "response"]
ROWS = [
    ["1", "Where is the café; which one?", 'It is "here",\nor there.'],
    ["007", "Zoë’s answer?", "None"],
    ["3", "NA", "'tis so"],
]


def cells(path, **options):
    table = read_table(path, **options)
    return [table.headers, *(row for _, row in table.rows)], table.notes


def saved(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252", "mac_roman"]
)
def test_separators_and_encodings_give_the_same_cells(tmp_path, separator, encoding):
    found, notes = cells(saved(tmp_path / "t.csv", [HEADERS, *ROWS], encoding, delimiter=separator))
    assert found == [HEADERS, *ROWS]
    assert bool(notes) == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Почему летом теплее, чем зимой? Потому что земная ось наклонена."),
        ("cp1254", "Yazın neden kıştan daha sıcaktır? Çünkü dünyanın ekseni eğiktir."),
        ("cp1250", "Dlaczego latem jest cieplej niż zimą? Ponieważ oś Ziemi jest nachylona."),
        ("cp1252", "It’s warmer in summer because the axis is tilted."),
        ("cp932", "なぜ夏は冬より暑いのですか。地球の軸が傾いているからです。"),
    ],
)
def test_other_scripts_are_detected_or_can_be_named(tmp_path, encoding, text):
    path = saved(tmp_path / "t.csv", [["id", "question"], ["1", text]], encoding)
    assert cells(path)[0][1] == cells(path, encoding=encoding)[0][1] == ["1", text]


def test_a_title_and_empty_rows_are_skipped_and_rows_keep_their_numbers(tmp_path):
    rows = [["Run 2, August"], ["", "", ""], HEADERS, ROWS[0], [], ROWS[1], HEADERS, ROWS[2]]
    table = read_table(saved(tmp_path / "t.csv", rows))
    assert list(table.rows) == list(zip((4, 6, 8), ROWS, strict=True))
    assert "Row 3 is the header" in table.notes[0] and "row 7" in table.notes[1]


def test_a_fence_and_a_last_row_of_totals_are_skipped(tmp_path):
    rows = [HEADERS, ["Total", "1", ""], *ROWS]
    found, notes = cells(
        saved(tmp_path / "t.csv", [["```csv"], *rows, ["Total", "", "3"], ["```"]])
    )
    assert found == rows and "Row 7 is a summary" in notes[1]


def test_an_index_column_with_no_name_is_not_taken_for_a_title(tmp_path):
    rows = [["", "a", "b"], ["0", "x", "y"]]
    assert cells(saved(tmp_path / "t.csv", rows))[0] == rows


def test_quotes_in_a_tsv_that_never_quotes_stay_text(tmp_path):
    path = tmp_path / "t.tsv"
    path.write_text('id\tresponse\n1\t"Help" is a song\n2\t"open\n3\tclosed"\n')
    assert [row[1] for row in cells(path)[0][1:]] == ['"Help" is a song', '"open', 'closed"']


def test_a_very_long_cell_is_kept(tmp_path):
    rows = [HEADERS, ["1", "q", "word, word\n" * 100_000]]
    assert cells(saved(tmp_path / "t.csv", rows))[0] == rows


RECORDS = [dict(zip(HEADERS, row, strict=True)) for row in ROWS]
COLUMNS = {name: [row[name] for row in RECORDS] for name in HEADERS}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=1),
        json.dumps({"results": RECORDS}),
        json.dumps(COLUMNS),
        json.dumps({name: dict(enumerate(values)) for name, values in COLUMNS.items()}),
        json.dumps({"columns": HEADERS, "data": ROWS}),
        json.dumps([HEADERS, *ROWS]),
        "\n\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_json_in_its_usual_layouts(tmp_path, text):
    (tmp_path / "t.json").write_text(text)
    assert cells(tmp_path / "t.json")[0] == [HEADERS, *ROWS]


def test_nested_json_is_laid_out_flat(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text('{"a": {"b": [1, "x"]}, "c": null}\n{"d": [{"e": "\\ud83d"}], "c": true}\n')
    assert cells(path)[0] == [["a.b", "c", "d.0.e"], ["1\nx", "", ""], ["", "true", "\ufffd"]]


def test_a_workbook_gives_what_a_person_sees(tmp_path):
    rows = [["Results"], [], HEADERS, [1.0, datetime(2026, 8, 14), 0.1 + 0.2], *ROWS]
    path = workbook(tmp_path / "t.xlsx", About=[["Read me"]], Data=rows)
    found, notes = cells(path, expect=["response"])
    assert found == [HEADERS, ["1", "2026-08-14", "0.3"], *ROWS]
    assert '"Data" was read, and not "About"' in notes[0]
    assert cells(path, worksheet="about")[0] == [["Read me"]]


def test_a_formula_with_no_saved_value_is_refused(tmp_path):
    with pytest.raises(BadInput, match="cell B2: it holds a formula"):
        cells(workbook(tmp_path / "t.xlsx", Data=[["a", "b"], [1, "=1+1"]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"a,b\n1,2\n1,2\n1,2,3\n", "row 4: it has 3 cells"),
        (b'a,b\n1,2\n3,"open\n4,5\n', "row 3: a quotation mark"),
        ("a,b\n1,é\n2,é\n".encode() + b"3,\xe9\n", "line 4: it is not all utf-8"),
        (b'{"a": 1}\n{"a": \n', "line 2: it is not valid JSON"),
        (b'[{"a": 1, "a": 2}]', 'the key "a" is in one object twice'),
        (b'[{"a": 1}, 2]', "record 2: it is not a JSON object"),
        pytest.param(b"[" * 100_000, "nesting is over the limit", id="deep list"),
        pytest.param(b'{"a":' * 150 + b"1" + b"}" * 150, "nesting is over", id="deep object"),
        pytest.param(b"a," * 20_000 + b"\n", "over the limit of 16,384 columns", id="wide"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        cells(tmp_path / "t.csv")


@pytest.mark.parametrize("set_elsewhere", [131_072, 2**31 - 1])
def test_a_cells_limit_holds_whatever_the_csv_module_allows(tmp_path, set_elsewhere):
    (tmp_path / "t.csv").write_bytes(b"a,b\n1," + b"x" * 17_000_000)
    before = csv.field_size_limit(set_elsewhere)
    try:
        with pytest.raises(BadInput, match="row 2: a cell is over"):
            cells(tmp_path / "t.csv")
    finally:
        csv.field_size_limit(before)


def test_an_archive_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2 * limits.MB)
    with pytest.raises(BadInput, match="over the limit of 1 MB"):
        cells(tmp_path / "t.xlsx")


def test_columns_are_found_in_any_case_and_spacing(tmp_path):
    table = read_table(saved(tmp_path / "t.csv", [[" Rater A", "rater_b", "x", "x"]]))
    assert (table.column("rater_a"), table.column("RATER B")) == (0, 1)
    with pytest.raises(BadInput, match='Did you mean "rater_b"'):
        table.column("rater_bb")
    with pytest.raises(BadInput, match="columns 3 and 4"):
        table.column("x")


def test_written_text_never_starts_a_formula_and_comes_back_exactly(tmp_path):
    texts = ["=1+1", " +1", "-x", "@a", "\t=1", "'", "''=", "a\r\nb", "a\0b"]
    write_csv(tmp_path / "t.csv", ["=text", "n", "none"], ([text, -1.5, None] for text in texts))
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [row[0][0] for row in csv.reader(file)] == ["'"] * 8 + ["a"] * 2
    assert cells(tmp_path / "t.csv")[0] == [
        ["=text", "n", "none"],
        *([t, "-1.5", ""] for t in texts),
    ]


def test_written_text_says_that_it_is_utf8_where_excel_needs_telling(tmp_path):
    for text, start in (("café", b"\xef\xbb\xbfname,"), ("cafe", b"name,")):
        write_csv(tmp_path / "t.csv", ["name"], [[text]])
        assert (tmp_path / "t.csv").read_bytes().startswith(start)
        assert cells(tmp_path / "t.csv") == ([["name"], [text]], [])


def one_string_in_many_cells(path):
    with zipfile.ZipFile(workbook(path, Data=[HEADERS])) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet, row = "xl/worksheets/sheet1.xml", "<row>" + '<c t="s"><v>0</v></c>' * 3 + "</row>"
    parts[sheet] = parts[sheet].replace("</sheetData>", row * 20_000 + "</sheetData>")
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = f'<Override PartName="/xl/shared.xml" ContentType="{kind}"/><Override'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("<Override", listed, 1)
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    parts["xl/shared.xml"] = f'<sst xmlns="{main}"><si><t>{"word " * 6000}</t></si></sst>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def test_a_small_workbook_cannot_stand_for_gigabytes_of_text(tmp_path):
    path = one_string_in_many_cells(tmp_path / "t.xlsx")
    assert path.stat().st_size < 60_000
    with pytest.raises(BadInput, match="the text in its cells is over the limit"):
        cells(path)


def test_a_stray_cell_in_the_far_corner_is_passed_over(tmp_path):
    book = Workbook()
    for row in (HEADERS, *ROWS):
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx") == (
        [HEADERS, *ROWS],
        ["Cells with no header were not read, first in row 1048576."],
    )


def test_cell_values():
    assert [label(c) for c in ("1.0", "2,0", "1,000", "1.10", "010")] == [
        *("1", "2", "1,000", "1.10", "010")
    ]
    assert mark_key(" No\xa0 Answer\u200b") == "no answer"
    assert as_amount("12,5") == 12.5
    times = ("2026-08-14T11:30+02:00", "14.08.2026 09:30", "Aug 14, 2026 9:30 AM")
    assert set(map(as_time, times)) == {"2026-08-14T09:30:00.000000Z"}
    days = ("14/03/2026", "3/14/2026", "46095", "1773446400", "1773446400000", "20260314")
    assert set(map(as_time, days)) == {"2026-03-14T00:00:00.000000Z"}
    assert as_time("46095.5") == as_time("14/03/2026 12:00") == "2026-03-14T12:00:00.000000Z"
    assert (as_count("1,200"), as_count("1 200"), as_amount("1,200.5")) == (1200, 1200, 1200.5)
    assert set(map(as_amount, ("1 234,5", "1.234,5", "１２３４．５"))) == {1234.5}
    assert (as_count("1.200"), as_amount("1.200"), as_amount("1,200")) == (1200, 1.2, 1200)
    with pytest.raises(ValueError):
        as_time("01/02/2026")
