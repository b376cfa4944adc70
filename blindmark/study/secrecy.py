"""Withholding a sealed question's wording from text that repeats it.

Wording is compared word by word, so case, punctuation, spacing and Markdown do not hide a repeat.
The work is linear in the length of the text.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from blindmark.study.items import Item
from blindmark.text import PICTURE

SEALED_QUESTION = "[sealed question]"
WITHHELD = "[withheld: repeats a sealed question]"

_SENTENCE_END = re.compile(r"((?<=[.!?])\s+|(?<=[。！？])\s*|\n\s*)")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+|[\U0001f300-\U0001faff]")
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_RUN = 5
_SHORTEST_SENTENCE = 3

Phrase = tuple[str, ...]


def _words(text: str) -> Phrase:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKD", text))
    return tuple(_WORD.findall(text.casefold()))


def _unescaped(text: str) -> str:
    """Raw requests and replies spell some characters as JSON escapes."""
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)


class _Phrases:
    """Runs of words to look for, indexed by how they begin."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases) - {()}
        self._lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def _spans(self, words: Phrase) -> Iterator[range]:
        for at, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if words[at : at + length] in self._phrases:
                    yield range(at, min(at + length, len(words)))

    def found_in(self, text: str) -> bool:
        forms = {text, _unescaped(text)} if self._phrases else ()
        return any(any(self._spans(_words(form))) for form in forms)

    def withhold(self, text: str) -> str:
        if not self.found_in(text):
            return text
        pieces = _SENTENCE_END.split(text)  # sentences, with what parts them in between
        for read in (str, _unescaped):
            sentences = [_words(read(sentence)) for sentence in pieces[::2]]
            owners = [place for place, words in enumerate(sentences) for _ in words]
            for span in self._spans(tuple(word for words in sentences for word in words)):
                for at in span:
                    pieces[2 * owners[at]] = WITHHELD
        return "".join(pieces)


def _parts(wording: str) -> Iterator[Phrase]:
    words = _words(wording)
    yield from (words[at : at + _RUN] for at in range(max(1, len(words) - _RUN + 1)))
    for sentence in map(_words, _SENTENCE_END.split(wording)[::2]):
        if _SHORTEST_SENTENCE <= len(sentence) < _RUN:
            yield sentence


@lru_cache(maxsize=4096)
def _parts_of(*wordings: str) -> _Phrases:
    return _Phrases(part for wording in wordings for part in _parts(wording))


class Secrets:
    """Every wording that a study's sealed questions have had. `item_id in secrets` asks of one.

    Text about a sealed item loses what repeats part of its question, and its pictures. Other text
    loses only what repeats a whole one, because the questions of one bank often share their opening
    words.
    """

    def __init__(self, versions: Iterable[Item]) -> None:
        self._wordings: dict[str, tuple[str, ...]] = {}
        for item in versions:
            earlier = self._wordings.get(item.id, ())
            self._wordings[item.id] = tuple({*earlier, item.question, item.leading})
        self._whole = _Phrases(_words(each) for own in self._wordings.values() for each in own)

    def __contains__(self, item_id: object) -> bool:
        return item_id in self._wordings

    def __len__(self) -> int:
        return len(self._wordings)

    def withhold(self, text: str, about: str | None = None) -> str:
        """`text` as it may be published. `about` is the id of the item that it concerns."""
        if about is not None and about in self._wordings:
            text = PICTURE.sub(WITHHELD, _parts_of(*self._wordings[about]).withhold(text))
        return self._whole.withhold(text)

    def withhold_cell(self, cell: str, about: str) -> str:
        """The same for a kept cell. A list in JSON stays one, so that its numbers can be read."""
        shown = self.withhold(cell, about)
        if shown != cell and cell.startswith("["):
            with suppress(ValueError, RecursionError):
                within = json.dumps(self.withhold_within(json.loads(cell), about))
                return within if self.withhold(within, about) == within else shown
        return shown

    def withhold_within(self, value: Any, about: str | None = None) -> Any:
        """The same for every string in plain data."""
        if not self._wordings:
            return value
        if isinstance(value, str):
            return self.withhold(value, about)
        if isinstance(value, dict):
            return {key: self.withhold_within(each, about) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.withhold_within(each, about) for each in value]
        return value
