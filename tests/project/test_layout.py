"""What import-linter cannot see."""

import ast
import re
from pathlib import Path

from blindmark.rubric.rubric import KINDS

ROOT = Path(__file__).parents[2]
SQL = re.compile(r"\b(SELECT\b.*\bFROM|(INSERT|REPLACE) INTO|DELETE FROM|PRAGMA|SAVEPOINT)\b", re.S)
MAY_HOLD_SQL = ("blindmark/proof/verifier", "blindmark/files/sqlite.py")


def nodes_above_the_store():
    for top in ("blindmark", "marker", "runner", "stats"):
        for path in (ROOT / top).rglob("*.py"):
            name = path.relative_to(ROOT).as_posix()
            if not name.startswith(MAY_HOLD_SQL):
                yield from ((name, node) for node in ast.walk(ast.parse(path.read_bytes())))


def test_only_the_store_and_the_sheets_hold_sql():
    found = {
        name
        for name, node in nodes_above_the_store()
        if (isinstance(node, ast.Constant) and SQL.search(str(node.value)))
        or (
            isinstance(node, ast.Attribute)
            and re.search(r"store\.(conn|one|db)$", ast.unparse(node))
        )
    }
    assert found == set()


def test_only_the_gate_makes_an_unblinded_store():
    calls = [(name, node) for name, node in nodes_above_the_store() if isinstance(node, ast.Call)]
    assert not [name for name, call in calls if ast.unparse(call.func) == "Unblinded"]
    # The verifier shows nothing of the marks, and planning keeps only the models' choices.
    # The bench shows only finished pilots, and what has been looked at.
    allowed = "blindmark/proof/", "blindmark/analyses/power", "blindmark/analyses/differences"
    unseen = {name for name, call in calls if ast.unparse(call.func) == "for_checking"}
    assert all(name.startswith(allowed) for name in unseen)


def sources():
    for top in ("blindmark", "db", "marker", "runner", "sheets", "stats"):
        for path in (ROOT / top).rglob("*.py"):
            if "verifier" not in path.parts:
                yield path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")


def files_with(pattern):
    return {name for name, text in sources() if re.search(pattern, text)}


def test_only_a_kinds_own_modules_and_widgets_name_it():
    """By its class, its module, its result or its name. Its words, such as LEFT, are anyone's."""
    classes = "|".join(kind.__name__ for kind in KINDS.values())
    names = "|".join({*(kind.kind for kind in KINDS.values()), "slider", "grades", "check"})
    naming = files_with(
        rf"rubric\.\w+ import [^\n]*\b({classes})\b|rubric\.(checklist|highlights|scale|choice)\b"
        rf'|HighlightAgreement|(kind|widget) (==|!=|in) \(?"({names})"|"highlights"'
    )
    assert {name for name in naming if "/rubric/" not in name} == {
        *("marker/widgets.py", "sheets/cells.py", "marker/highlighter.py"),
        *("stats/overlap.py", "blindmark/analyses/highlights.py", "blindmark/review/highlights.py"),
    }


def test_few_files_know_how_a_rubric_is_written():
    knowing = files_with(r"\.(side_by_side|by_name|unnamed)\b|rubric\.written")
    assert 0 < len(knowing) <= 10, sorted(knowing)


def test_no_more_files_come_to_ask_whether_a_rubric_has_one_criterion_or_rows_are_pairs():
    """Whatever stands for either question counts as asking it."""
    knowing = files_with(
        r"\.(side_by_side|by_name|unnamed|head_to_head|preference)\b(?! import|,\n)|rubric\.written"
        r"|\.(responses|sides) [<>=]=? [12]|rivals?(\[\w+\])? (>= 0|< 0)|noun == .pair"
        r"|(each|main|asked|criterion|\])\.title\b|\btitled\(results|len\(rubric.required\) > 1"
        r"|(if|not) [\w.]*rubric\.named\b"
    )
    assert 0 < len(knowing) <= 38, sorted(knowing)
