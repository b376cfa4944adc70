"""An item: one question, with its key."""

import hashlib
from dataclasses import dataclass
from unicodedata import normalize

from blindmark.text import markers_in

UNSCORED = "unscored"
SEALED = "sealed"


@dataclass(frozen=True, slots=True)
class Item:
    """Text that the bank does not give is empty. Tags are lower case."""

    id: str
    question: str
    checked: str = ""
    myth: str = ""
    distractors: tuple[str, ...] = ()
    leading: str = ""
    checked_patterns: tuple[str, ...] = ()
    myth_patterns: tuple[str, ...] = ()
    side_facts: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    source: str = ""
    columns: tuple[tuple[str, str], ...] = ()  # the name and text of those that readers are shown

    @property
    def pictures(self) -> str:
        """The markers of those in its shown columns, which a model is sent with the question."""
        return markers_in(text for _, text in self.columns)


def id_for(question: str) -> str:
    """The id of an item that has none. It does not move when other items come and go."""
    wording = " ".join(normalize("NFC", question).split())
    return "q" + hashlib.sha256(wording.encode()).hexdigest()[:10]
