"""Reading `study.toml`."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from blindmark.errors import BadInput, suggest
from blindmark.study import conditions
from blindmark.study.settings import Study

STUDY_FILE = "study.toml"
_HOW_TO_WRITE = "Text goes in quotes, lists in [ ], and patterns in 'single quotes'."


def load_study(folder: Path) -> Study:
    """The study in a folder. A mistake in its file is raised as BadInput."""
    path = folder / STUDY_FILE
    if not path.is_file():
        raise BadInput(
            f"there is no {STUDY_FILE} here",
            where=folder.resolve(),
            fix="Go to a study's folder, name one with -C DIR, or start one: blindmark init DIR",
        )
    return parse_study(read_study_text(path), path)


def read_study_text(path: Path) -> str:
    raw = path.read_bytes()
    try:
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("it is not UTF-8 text", where=path, fix="Save it as UTF-8.") from None


def parse_study(text: str, path: Path) -> Study:
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        fix = _odd_character(_stopped_at(str(error), text)) or _HOW_TO_WRITE
        raise BadInput(f"it is not valid TOML: {error}", where=path, fix=fix) from None
    try:
        return msgspec.convert(_over_built_ins(data), Study)
    except msgspec.ValidationError as error:
        plain = _in_plain_words(str(error).replace("\\xa0", "\xa0"), path)
        unseen = "".join(each for each in plain.cause if not each.isprintable())
        odd = _odd_character(unseen)
        raise BadInput(plain.cause, where=plain.where, fix=odd or plain.fix) from None


def _stopped_at(error: str, text: str) -> str:
    """The character at which the parser stopped."""
    if not (at := re.search(r"line (\d+), column (\d+)", error)):
        return ""
    return text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1]


def _odd_character(text: str) -> str | None:
    """What to do about a space or sign that a word processor or a web page put in."""
    for each in text:
        if not (each.isascii() or each.isalnum()):
            name = unicodedata.name(each, "character").lower()
            return f"It has a {name} (U+{ord(each):04X}) there. Delete it, or type the plain one."
    return None


def items_path(folder: Path, study: Study) -> Path | None:
    """The items file: the one named, or `items.csv` if none is named and that exists."""
    if study.items:
        return folder / study.items
    default = folder / "items.csv"
    return default if default.exists() else None


def _over_built_ins(data: dict[str, Any]) -> dict[str, Any]:
    """A table named for a built-in condition changes only the keys that it gives."""
    given = data.get("conditions", {})
    if not isinstance(given, dict):
        return data
    merged: dict[str, Any] = msgspec.to_builtins(conditions.BUILT_IN)
    for name, table in given.items():
        merged[name] = {**merged.get(name, {}), **table} if isinstance(table, dict) else table
    return {**data, "conditions": merged}


def _in_plain_words(message: str, path: Path) -> BadInput:
    cause, _, at = message.partition(" - at `$")
    at = at.strip("`.").replace("[...]", ".*")
    shown = re.sub(r"\[(\d+)\]", lambda found: f" (entry {int(found[1]) + 1})", at)
    where = f"{path}, {shown}" if at else path
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        key, known = unknown[1], list(_keys_in(_types_at(at)))
        fix = suggest(key, known)
        if at and key in Study.__struct_fields__:
            fix = f'Move "{key}" to the top of the file, above the first [table].'
        return BadInput(f'unknown key "{key}"', where=where, fix=fix)
    if refused := re.fullmatch(r"Invalid enum value '(.*)'", cause, re.DOTALL):
        known = [each for kind in _types_at(at) for each in getattr(kind, "values", ())]
        return BadInput(f'it cannot be "{refused[1]}"', where=where, fix=suggest(refused[1], known))
    if re.match(r"Expected|Invalid|Object", cause):
        for theirs, ours in (("`str", "`text"), ("array", "list"), ("object", "table")):
            cause = cause.replace(theirs, ours)
        cause = cause.replace(" | null", "").replace("Invalid enum value", "it cannot be")
        cause = cause[0].lower() + cause[1:].replace("`", "")
        how = "A share is a fraction: 0.5 for half." if at == "sample.*" else _HOW_TO_WRITE
        return BadInput(cause, where=where, fix=f"Correct the value. {how}")
    return BadInput(cause, where=where)


def _types_at(at: str) -> list[Any]:
    """All that may stand at a dotted path, or inside a list or table there."""

    def within(kind: Any) -> list[Any]:
        inner = [getattr(kind, name, None) for name in ("item_type", "value_type")]
        inner += getattr(kind, "types", ())
        return [kind, *(found for each in inner if each for found in within(each))]

    kinds = within(msgspec.inspect.type_info(Study))
    for name in re.findall(r"[a-z_]+", at):
        kinds = within(_keys_in(kinds)[name])
    return kinds


def _keys_in(kinds: list[Any]) -> dict[str, Any]:
    return {key.encode_name: key.type for kind in kinds for key in getattr(kind, "fields", ())}
