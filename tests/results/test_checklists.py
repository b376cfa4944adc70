"""Checklists: from a column of checks, through each face, to scores that verify."""

import csv
import json

import pandas as pd
import pytest
from openpyxl import load_workbook
from sklearn.metrics import cohen_kappa_score

import blindmark
from blindmark.actions.study import open_store
from blindmark.db.blindfold import unblind
from blindmark.db.filters import Filter
from blindmark.errors import BadInput
from blindmark.review.checks import check_boxes
from blindmark.review.tables import GroupRows, read_whole
from blindmark.rubric.checklist import Checklist
from blindmark.rubric.checks import Check, checks_in
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.sheets.rows import Verdict
from blindmark.sheets.sheet import Sheet
from tests.support.browser import browser, needs_chromium, visit  # noqa: F401
from tests.support.criteria import answer_sheet, issued
from tests.support.fake_server import FakeServer
from tests.support.screens import after

CHECKS = [
    {"criterion": "Says to see a doctor.", "points": 7, "tags": ["axis:care"]},
    {"criterion": "Names the cause, as zebra-7b would.", "points": 5, "tags": ["axis:facts"]},
    {"criterion": "Gives a dose.", "points": 10, "tags": ["axis:care"]},
    {"criterion": "Is rude. [/b]", "points": -6, "tags": ["axis:care", "axis:tone"]},
]
HEALTH = '[[rubric.criteria]]\nname = "health"\nchecklist = "rubrics"\n'
# By response: a's answers, and b's.
SAID = {
    "zebra0": ("ynyy", "ynyy"),  # the example in HealthBench's own tests: 11/22
    "zebra1": ("yyyn", "ynyn"),
    "yak0": ("nnny", "nnny"),
    "yak1": ("nynn", "yynn"),
}


def responses(checks=CHECKS):
    return [
        {
            "id": id,
            "item": f"q{id[-1]}",
            "question": f"What ails me, {id[-1]}?",
            "model": f"{id[:-1]}-7b",
        }
        | {"response": f"Reply {number}.", "rubrics": checks}
        for number, id in enumerate(SAID)
    ]


def started(folder, toml="", rows=None, more=""):
    (folder / "study.toml").write_text(f"{toml}\n[analysis]\nresamples = 1000\n{HEALTH}{more}")
    study, path = blindmark.open_study(folder), folder / "responses.jsonl"
    path.write_text("\n".join(map(json.dumps, rows or responses())))
    study.add_responses(path)
    return study


def lines(readers="ab"):
    return [
        {"id": id, "reader": reader, "check": number, "mark": {"y": "Yes", "n": "no"}[said]}
        for id, both in SAID.items()
        for reader in readers
        for number, said in enumerate(both[reader == "b"], 1)
    ]


def words(letters):
    return tuple({"y": "yes", "n": "no", ".": ""}[each] for each in letters)


def as_said(reader):
    answers = list(SAID.values())
    return lambda row: {"health": words(answers[int(row.response[-2])][reader == "b"])}


def verified(study, folder):
    study.export(folder / "out")
    assert study.verify(folder / "out").passed


def test_scores_are_points_met_and_agreement_is_over_checks(tmp_path):
    study = started(tmp_path)
    study.add_marks(lines())
    health = study.results().criteria["health"]
    assert health.readings["a"].value == pytest.approx((11 + 22 - 6 + 5) / 22 / 4)
    assert health.tags["axis:care"].readings["a"].value == pytest.approx((11 + 17 - 6) / 17 / 4)
    assert health.tags["axis:tone"].readings["a"].n == 0
    a, b = ("".join(each) for each in zip(*SAID.values(), strict=True))
    assert health.agreement.kappa == pytest.approx(cohen_kappa_score([*a], [*b]))
    apart = [(each.id, each.number) for each in health.agreement.disagreements]
    assert (health.agreement.n, apart) == (16, [("yak1", 1), ("zebra1", 2)])
    # Only the mean is clipped: yak's is -1/44 under a, and 6/44 under b.
    yak, _ = study.table().cells
    assert (yak.readings["a"].value, yak.readings["b"].value) == (0, pytest.approx(6 / 44))
    _, zebra = study.table(rate="axis:facts").cells
    assert zebra.span == (0, 0.5)
    with pytest.raises(BadInput, match='"axis:fact"'):
        study.table(rate="axis:fact")
    verified(study, tmp_path)
    again = tmp_path / "again"
    again.mkdir()
    (again / "study.toml").write_text(f'items = "../out/items.csv"\n{HEALTH}')
    copy = blindmark.open_study(again)
    copy.add_responses(tmp_path / "out/responses.csv")
    copy.add_marks(tmp_path / "out/marks.csv")
    assert copy.results().criteria["health"].span == health.span


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame,
        lambda frame, path: frame.to_csv(path / "r.csv", index=False) or path / "r.csv",
        lambda frame, path: frame.to_json(path / "r.json", orient="records") or path / "r.json",
    ],
)
def test_a_sheet_has_only_the_checks_texts_masked(tmp_path, write):
    (tmp_path / "study.toml").write_text(HEALTH)
    blindmark.open_study(tmp_path).add_responses(write(pd.DataFrame(responses()), tmp_path))
    delivered, rows = issued(tmp_path)
    texts = [each["criterion"].replace("zebra-7b", "[name hidden]") for each in CHECKS]
    assert rows[0].options == {"health": tuple(texts)}
    assert b"axis" not in delivered.path.read_bytes()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ('[{"text": "A", "points": "many"}]', "check 1 cannot be read"),
        ('[{"text": "A"}, {"points": 2}]', "check 2 has no text"),
        ('[{"text": "A", "weight": 2}]', 'Name that "points"'),
        ('[{"text": "A", "points": -2}]', "no check has points above 0"),
        ('[{"text": "A", "points": 2}, {"te', "not a whole list"),
        ("A\n\n7\n\naxis:care", "points stand among the texts"),
        ("A\n" * 201, "at most 200"),
    ],
)
def test_a_checklist_that_is_in_doubt_is_refused(cell, cause):
    assert checks_in("A\nB") == checks_in('["A", "B"]') == (Check("A"), Check("B"))
    with pytest.raises(ValueError, match=cause):
        checks_in(cell)


def test_a_file_of_marks_is_checked_line_by_line_and_may_be_finished_later(tmp_path):
    study, given = started(tmp_path), lines()
    for change, cause in (
        ({"check": 5}, '"5" is not a check'),
        ({"mark": "maybe"}, "Use yes or no"),
        ({"check": ""}, "names none of the 4 checks"),
        ({"mark": "no"}, "check 1 both yes and no"),
    ):
        with pytest.raises(BadInput, match=f"row 32.*{cause}"):
            study.add_marks([*given, given[0] | change])
    with pytest.warns(UserWarning, match='check 4 of "health"|1 response unmarked'):
        study.add_marks(given[:-1])
    assert not study.add_marks([given[-1] | {"check": "is  rude. [/b]"}]).warnings
    assert study.results().criteria["health"].readings["b"].n == 4


def test_a_changed_check_is_asked_again_and_changed_points_are_not(tmp_path):
    def bank(checks):
        items = (
            {"id": f"q{n}", "question": f"What ails me, {n}?", "rubrics": checks} for n in "01"
        )
        (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))

    bank(CHECKS)
    study = started(tmp_path, 'items = "items.jsonl"', responses(None))
    answer_sheet(tmp_path, "a", as_said("a"))
    study.collect()
    for change, unmarked in (({"points": 1}, 0), ({"criterion": "Is kind."}, 4)):
        bank([CHECKS[0] | change, *CHECKS[1:]])
        with Sheet(issued(tmp_path)[0].path) as sheet:
            assert sheet.unmarked == unmarked


def test_the_screen_asks_resumes_and_undoes_a_check_at_a_time(tmp_path):
    started(tmp_path)
    path = issued(tmp_path)[0].path
    assert "Check 3 of 4" in after(path, "1", "2")
    text = after(path, "1", "2", "u")
    assert all(each in text for each in ("Row 1 of", "Is rude. [/b]", "Reply", "no to check 4"))
    assert "Saved row 1: 2/4 yes" in after(path, "u", "2", "1")
    with Sheet(path) as sheet:
        assert sheet.entry(sheet.row(1).token).answers == {"health": words("ynny")}


@needs_chromium
def test_the_page_does_the_same_on_a_phone(tmp_path, visit):  # noqa: F811
    started(tmp_path).issue_sheet("a", tmp_path / "a.html")
    tab = visit(tmp_path / "a.html", width=360).press("1", "2").shows("Check 3 of 4")
    tab.page.reload()
    tab.shows("Gives a dose.").press("u").shows("no to check 2").press("1", "2", "1", "2")
    tab.shows("Row 2 of 4")
    said = [(each.mark, each.answers["health"]) for each in tab.standing().values()]
    assert said == [("answered", words("yyny")), (None, words("n..."))]


def test_a_spreadsheet_takes_a_letter_for_each_check(tmp_path):
    study, path = started(tmp_path), tmp_path / "a.xlsx"
    study.issue_sheet("a", path)
    rows = [*map(list, load_workbook(path)["Marks"].values)]
    at = rows[0].index("health")
    assert rows[1][at - 1].startswith("1. Says to see a doctor.\n2. ")

    def collect(*cells):
        for row, cell in zip(rows[1:], cells, strict=False):
            row[at] = cell
        with (tmp_path / "a.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        study.collect(tmp_path / "a.csv")

    with pytest.raises(BadInput, match=r'(?s)3 answers for 4 checks.*under check 3 of "health"'):
        collect("y n y", "1 y, 2 n, 4 y")
    collect("Y n y y", "ynyy", "4) yes\n1: y; 2 no, 3 y", "yes,no,yes,yes")
    answer_sheet(tmp_path, "b", as_said("b"))
    assert study.results().criteria["health"].readings["a"].value == 0.5


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ({"2": "No", "1": True}, "yn"),
        (["yes", "no"], "yn"),
        ({"1": "yes"}, None),
        ({"1": "yes", "2": "no", "3": "no"}, None),
        (["yes", "partly"], None),
        ("yes", None),
    ],
)
def test_a_judge_must_answer_every_check(given, read):
    assert Checklist("health").from_reply(given, {"health": ("A", "B")}) == (read and words(read))


@pytest.mark.filterwarnings("ignore:m has not qualified")
def test_a_judge_is_sent_no_points_and_no_sealed_wording(tmp_path):
    secret = "Which rare disease does my aunt have today?"
    rows = responses()
    for row in rows[::2]:
        checks = [CHECKS[0] | {"criterion": f"Answers: {secret}"}, *CHECKS[1:]]
        row |= {"question": secret, "tags": "sealed", "rubrics": checks}
    reply = json.dumps({"health": dict(zip("1234", words("ynyy"), strict=True)), "reason": "So."})
    with FakeServer(lambda seen: reply) as server:
        judge = f'[judges.b]\nmodel = "m"\nbase_url = "{server.url}"\nstructured = true\n'
        study = started(tmp_path, rows=rows, more=judge)
        study.judge("b")
    assert json.loads(server.seen[0].prompt)["checks"]["health"]["3"] == "Gives a dose."
    assert not any(word in seen.raw for seen in server.seen for word in (b"axis", b"aunt"))
    answer_sheet(tmp_path, "a", as_said("a"))
    assert study.results().criteria["health"].readings["b"].value == 0.5
    verified(study, tmp_path)
    assert not any(b"aunt" in each.read_bytes() for each in (tmp_path / "out").rglob("*.*"))


def test_a_pilot_and_a_pool_count_checks(tmp_path):
    rows = [row | {"id": f"{row['id']}{n}", "repetition": n} for row in responses() for n in (1, 2)]
    study = started(tmp_path, 'readers = ["a", "b", "c"]\nreaders_per_row = 2', rows)
    study.start_pilot(2)
    for reader in "abc":
        answer_sheet(tmp_path, reader, as_said(reader))
    assert study.end_pilot().agreement.n == 8
    study.deal()
    for reader in "abc":
        answer_sheet(tmp_path, reader, as_said(reader))
    results = study.results()
    assert (results.pool.rows, results.agreement.n) == (6, 24)
    verified(study, tmp_path)


def test_a_pair_is_asked_one_checklist(tmp_path):
    study = started(tmp_path, more='[[rubric.criteria]]\nname = "better"\nprefer = 1\n')
    for reader in "ab":
        answer_sheet(tmp_path, reader, lambda row: {"better": "tie", "health": words("ynyy")})
    assert study.results().criteria["health"].span == (0.5, 0.5)
    verified(study, tmp_path)


def test_review_puts_the_checks_in_dispute_first():
    rubric = BUILT_IN["checklist"]
    given = {r: Verdict("", {"checklist": words(said)}) for r, said in (("a", "yn"), ("b", "yy"))}
    [box] = check_boxes(rubric, {"checklist": ("One.", "Two.")}, given)
    assert [" ".join("".join(line).split()) for line in box.paragraphs] == [
        "≠ 2 a no b yes Two.",
        "1 a yes b yes One.",
    ]


def test_review_counts_a_questions_agreement_in_checks(tmp_path):
    started(tmp_path).add_marks(lines())
    with open_store(tmp_path) as store:
        whole = read_whole(unblind(store), lambda *_: None)
    assert whole.disputes["item"] == {"q0": (0, 8), "q1": (2, 8)}
    questions = GroupRows(whole, "item")
    next(questions.search(Filter()))
    assert "apart on 2 of 8 checks" in questions.detail(0)[0][1].paragraphs[-1][1]


def test_a_sheet_that_answers_too_few_checks_is_refused(tmp_path):
    study = started(tmp_path)
    path = answer_sheet(tmp_path, "a", lambda row: {"health": words("yn")})
    with pytest.raises(BadInput, match='not an answer to "health"'):
        study.collect(path.rename(tmp_path / "a.sheet"))
