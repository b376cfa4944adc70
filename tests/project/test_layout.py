"""What import-linter cannot see."""

import ast
import re
from pathlib import Path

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


def test_few_files_know_how_a_rubric_is_written_or_whether_rows_are_pairs():
    knowing = {
        path.relative_to(ROOT).as_posix()
        for top in ("blindmark", "db", "marker", "runner", "sheets", "stats")
        for path in (ROOT / top).rglob("*.py")
        if "verifier" not in path.parts
        for node in ast.walk(ast.parse(path.read_bytes()))
        if getattr(node, "attr", "") in ("side_by_side", "by_criterion", "by_name", "unnamed")
    }
    assert 0 < len(knowing) <= 10, sorted(knowing)
