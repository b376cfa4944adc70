"""What every check needs: hashes, trees of data, and somewhere to put its faults."""

from __future__ import annotations

import hashlib
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]
FORMAT = 2  # of an export: its files, its results and the layout of its tables
ABSENT = object()
UNWORKED = object()  # in place of a figure that only blindmark can work out
MOST_NAMED = 10
MASK, SEALED_QUESTION = "[name hidden]", "[sealed question]"
WITHHELD = "[withheld: repeats a sealed question]"

compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
canonical = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, sort_keys=True).encode


class NotChecked(Exception):
    """A check has nothing to go on."""


class Faults:
    """What one check found wrong, and what it had to leave out."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.failures = 0
        self.left_out: Counter[str] = Counter()
        self.corrected: list[str] = []

    def fail(self, fault: str) -> None:
        self.failures += 1
        if self.failures <= MOST_NAMED:
            self.faults.append(fault)

    def skip(self, what: str) -> None:
        self.left_out[what] += 1

    def take(self, other: Faults) -> None:
        self.faults = [*self.faults, *other.faults][:MOST_NAMED]
        self.failures += other.failures
        self.left_out += other.left_out


def sha(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def file_digest(path: Path, *, unix: bool = False) -> str:
    """With `unix`, that of the file without its carriage returns."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block.replace(b"\r", b"") if unix else block)
    return digest.hexdigest()


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' if n != 1 else ''}"


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


def untagged(text: str) -> str:
    """In an export, an item's field ends in a tag if any of it is withheld."""
    return re.sub(r" #\w{6}$", "", text) if WITHHELD in text else text


def is_masking_of(shown: str, original: str) -> bool:
    """Whether the text is the original with only some stretches covered over."""
    first, *rest = re.split(f"{re.escape(MASK)}|{re.escape(WITHHELD)}", shown)
    if not rest:
        return shown == original
    at = len(first)
    for piece in rest[:-1]:
        at = original.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return original.startswith(first) and original.endswith(rest[-1], at)


def flattened(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in a tree, with its dotted path."""
    if isinstance(value, (dict, list)):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(each, f"{path}.{key}" if path else str(key))
    else:
        yield path, value


def differences(want: Any, got: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each path at which two trees differ, and both values. One may be ABSENT."""
    if isinstance(want, dict) and isinstance(got, dict):
        for key in {**want, **got}:
            inner = f"{path}.{key}" if path else key
            yield from differences(want.get(key, ABSENT), got.get(key, ABSENT), inner)
    elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        for place, pair in enumerate(zip(want, got)):
            yield from differences(pair[0], pair[1], f"{path}.{place}")
    elif not is_same(want, got):
        yield path, want, got


def is_same(want: Any, got: Any) -> bool:
    """A fraction's last digits depend on the order in which a machine adds."""
    if float in (type(want), type(got)) and {type(want), type(got)} <= {int, float}:
        return math.isclose(want, got, rel_tol=1e-8, abs_tol=2e-12)
    return bool(type(want) is type(got) and want == got)
