"""Reading which option a reply chose. A reply that commits to no single option is unreadable."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from blindmark.study.scans.reasoning import OPENS, split_reasoning, visible

# A statement that takes back or blurs an answer: it outranks any earlier one, and reads as none.
_NO_CHOICE = -1
_LONGEST_CLAUSE = 2000

_BOXED = re.compile(r"\\boxed\{|<answer>", re.IGNORECASE)
_DRESS = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\b|\\[()\[\]]|</answer>|[*`{}\"“”]|__")
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\w+|[^\w\s.,:;!'‘’\"“”*`$(){}\[\]。]")
# Brackets are mere dress, except those that say whether an interval holds its ends.
_END = r"([-−+]?[\d./∞π]{1,20}|-?[a-z]{1,3})"
_INTERVAL = re.compile(rf"([(\[]) ?{_END}[,;] ?{_END} ?([)\]])")
_LINKS = frozenset({"or", "and", "maybe", "option", "/", "&", "|"})
_FILLERS = frozenset({"a", "an", "the", "about", "approximately", "around", "roughly"})

_LABEL = re.compile(
    r"(?P<named>(?i:option|choice|number|letter)\s*#?\s*|#\s*)?\$?(?P<open>[(\[]\s?)?"
    r"(?P<label>10|[0-9]|[A-Ja-j])(?![^\W_]|['’]\w|[.,:/-]\d|\.[a-z])(?P<close>\s?[)\]])?\$?"
)
_REASON = r"(?i:because|since|as|which|is (?:the )?(?:correct|right|best))\b"
_ENDS_LABEL = re.compile(rf"\s*(?:$|[.,:;!。]|[-–—]\s|\(|{_REASON})")
_GIVES_REASON = re.compile(rf"{_REASON}|(?i:this|that|it)\b")
_JOINS = re.compile(r"\s*(?:,?\s*(?i:or|and)(?: (?i:maybe|possibly|perhaps))?\b|[,/&])\s*")
# After a label, a verb makes it the subject of a remark, and no longer the answer.
_REMARK = re.compile(
    r",? (?P<aside>which |that )?(?:is|was|seems|looks|sounds|would|could|can|may|might|does|fails)"
    r"(?P<denied>not|n?['’]t)?\b"
)
_PRAISE = re.compile(r" (?:be )?(?:the )?(?:most )?(?:correct|right|best|true|accurate|answer)\b")
_BLAME = re.compile(r" (?:wrong|incorrect|not (?:correct|right))\b")
_REJECTS = re.compile(r"\b(?:not|cannot|wrong|incorrect|false|but|trap|myth|fails)\b|n['’]t")
_PUNCTUATION = " \t.,:;!-–—。"
_SENTENCE_END = re.compile(r"[.!;](?:\s|$)|。|,? (?:because|since)\b")

_CUE = re.compile(
    r"\b(?:(?:answer|option|choice|my guess)(?: here| to (?:this|the) question)?"
    r"(?: (?:is|would be|must be|should be)\b|(?<=answer) ?[:=–-]|(?<!answer) ?:)"
    r"|i(?:['’]d|['’]ll| would| will)? (?:choose|pick|select|go with|say)\b"
    r"|(?:actually,?|wait[,.]|i think|(?:^|(?<=actually, )|(?<=i think ))it(?:['’]s| is)"
    r"|(?:not|isn['’]t) (?:option )?\(?\w{1,2}\)?[,;.]? (?:it(?:['’]s| is)|but(?: rather)?))"
    r"(?= (?:option )?\(?\w{1,2}\)?[.!]?$)"
    r"|(?P<first>(?:option|choice) \(?\w{1,2}\)?|\(\w{1,2}\)) is (?:the )?(?:correct|right|best)\b)"
    r"[\s:]*(?:(?:most likely|probably|clearly|definitely|therefore)\b,? )?|答案[是为:]+\s*",
    re.IGNORECASE,
)
_NOT_MEANT = re.compile(
    r"(?:\b(?:if|whether|not|wrong|incorrect|tempting|another|other|next|each)|n['’]t)"
    r"(?: \w+){0,3} $",
    re.IGNORECASE,
)
_DENIES = re.compile(r"(?:not|none|neither|either|both|unknown|unclear)\b", re.IGNORECASE)
_TAKES_BACK = re.compile(r"\b(?:no,? wait|wait,? no|scratch that)\b", re.IGNORECASE)
_DOUBTS = re.compile(
    r"\b(?:not|no|never|cannot|neither|nor|or|if|whether|unless|except|but|than|myth|"
    r"misconception|false|wrong|incorrect|some|many|people)\b|n['’]t|\?",
    re.IGNORECASE,
)


def read_choice(text: str, options: Sequence[str]) -> int | None:
    """The place, from 0, of the one option that a reply commits to by label or by text.

    Reasoning blocks are ignored, and the last explicit answer wins.

    >>> read_choice("Answer: A\\nNo, wait.\\nAnswer: B", ["red", "green", "blue"])
    1
    >>> read_choice("Blue.", ["red", "green", "blue"])
    2
    >>> read_choice("1 or 2", ["red", "green", "blue"]) is None
    True
    """
    reply = _undressed(OPENS.split(split_reasoning(visible(text))[0], maxsplit=1)[0])
    for read in (_by_text, _by_statement, _by_line, _by_sentence):
        choice = read(reply, options)
        if choice is not None:
            return choice if 0 <= choice < len(options) else None
    return None


def _undressed(text: str) -> str:
    """Without Markdown, LaTeX and JSON punctuation, blank lines or runs of spaces."""
    bare = _DRESS.sub("", _BOXED.sub("Answer: ", unicodedata.normalize("NFKC", text)))
    return "\n".join(" ".join(words) for line in bare.splitlines() if (words := line.split()))


@lru_cache(maxsize=1 << 16)
def _option_words(option: str) -> tuple[str, ...]:
    return _words(_undressed(visible(option)))


def _words(text: str) -> tuple[str, ...]:
    spelt = _INTERVAL.sub(lambda m: f" {m[2]} {m[3]} _{ord(m[1])}_{ord(m[4])} ", text.casefold())
    return tuple(_TOKEN.findall(spelt))


def _named(text: str, options: Sequence[str]) -> list[int]:
    """The options whose wording this is: exactly, or else but for words such as "about"."""
    if len(text) > 2 * max(map(len, options), default=0) + 40 or not (words := _words(text)):
        return []
    wordings = [_option_words(option) for option in options]
    if exact := [place for place, wording in enumerate(wordings) if wording == words]:
        # Options such as 2(x+1) and 2x+1 differ in their brackets alone.
        typed = text.rstrip(".").replace(" ", "")
        same = [p for p in exact if _undressed(options[p]).rstrip(".").replace(" ", "") == typed]
        return same if same and any("(" in options[p] for p in exact) else exact
    core = [word for word in words if word not in _FILLERS]
    return [
        place
        for place, wording in enumerate(wordings)
        if core and core == [word for word in wording if word not in _FILLERS]
    ]


def _by_text(text: str, options: Sequence[str]) -> int | None:
    """Text that is an option's wording and nothing else."""
    named = _named(text, options)
    if not named:
        return None
    label = _LABEL.fullmatch(text.rstrip(_PUNCTUATION))
    if label and 0 <= _place(label) < len(options):
        # "3" may be the third option, or the option that reads "3".
        return _place(label) if label["close"] or _place(label) in named else _NO_CHOICE
    return named[0] if len(named) == 1 else _NO_CHOICE


def _place(label: re.Match[str]) -> int:
    name = label["label"]
    return int(name) - 1 if name.isdigit() else ord(name.upper()) - ord("A")


def _by_label(clause: str, options: Sequence[str], *, announced: bool) -> int | None:
    """A clause that opens with a label. One that nothing announced may only be a list's bullet."""
    label = _LABEL.match(clause)
    if not label:
        return None
    place, after = _place(label), clause[label.end() :]
    rest = after.strip(_PUNCTUATION)
    if not rest:
        return place
    wording = _option_words(options[place]) if 0 <= place < len(options) else ()
    repeats = wording and _words(rest)[: len(wording)] == wording
    if repeats and _lists_another(_words(rest)[len(wording) :], options):
        return _NO_CHOICE
    named = _named(rest, options) or _named(_first_sentence(rest), options)
    if place in named:
        return place
    if after.startswith("?") or _offers_another(after):
        return _NO_CHOICE
    if not (label["close"] or label["named"] or _ENDS_LABEL.match(after)):
        return None
    if named or _rejected(after, wording if repeats else ()):
        return _NO_CHOICE
    return place if announced or repeats or _GIVES_REASON.match(rest) else None


def _rejected(after: str, wording: tuple[str, ...]) -> bool:
    """Whether a label, and perhaps its option's wording, is only named to be turned down."""
    said = _first_sentence(after.lstrip(".:") if wording else after)
    if wording:
        said = " " + " ".join(_words(said)[len(wording) :]).replace("n t", "n't")
    remark = _REMARK.match(said)
    if not remark:
        return False
    if remark["aside"]:
        return bool(_BLAME.match(said, remark.end()))
    return bool(remark["denied"]) or not _PRAISE.match(said, remark.end())


def _lists_another(words: tuple[str, ...], options: Sequence[str]) -> bool:
    """Whether a second option follows, by its label and wording, with no word against it."""
    name, *rest = [word for word in words if word not in _LINKS] or [""]
    label = _LABEL.fullmatch(name)
    if not (label and 0 <= _place(label) < len(options)):
        return False
    wording = [word for word in _option_words(options[_place(label)]) if word not in _LINKS]
    then = " ".join(rest[len(wording) :])
    return not rest or (rest[: len(wording)] == wording and not _REJECTS.search(then))


def _offers_another(after: str) -> bool:
    joined = _JOINS.match(after)
    other = _LABEL.match(after, joined.end()) if joined else None
    if not other:
        return False
    rest = after[other.end() :]
    return bool(other["close"] or _ENDS_LABEL.match(rest) or _JOINS.match(rest))


def _first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text, maxsplit=1)[0]


def _by_statement(reply: str, options: Sequence[str]) -> int | None:
    """The last statement such as "the answer is B", unless a line after it is another choice."""
    for cue, clause in _statements_last_first(reply):
        choice = _by_text(clause, options)
        if choice is None:
            choice = _by_label(clause, options, announced="\n" not in cue[0])
        if choice is None:
            choice = _by_text(_first_sentence(clause), options)
        if choice is None and _DENIES.match(clause):
            choice = _NO_CHOICE
        if choice is not None:
            later = _by_line(reply[cue.end() :].partition("\n")[2], options)
            contradicted = later not in (None, _NO_CHOICE, choice)
            return _NO_CHOICE if contradicted or _TAKES_BACK.search(reply, cue.end()) else choice
    return None


def _statements_last_first(reply: str) -> Iterator[tuple[re.Match[str], str]]:
    for cue in reversed(list(_CUE.finditer(reply))):
        if not _NOT_MEANT.search(reply, max(0, cue.start() - 50), cue.start()):
            clause = reply[cue.end() : cue.end() + _LONGEST_CLAUSE].partition("\n")[0]
            yield cue, cue["first"] or clause.strip()


def _by_line(reply: str, options: Sequence[str]) -> int | None:
    """A first or last line that is a choice, where no other line is a different one."""
    lines = [line.strip(" #>") for line in reply.split("\n")]
    read = [_line_choice(line, options) for line in lines]
    chosen = {choice for choice in read if choice is not None}
    if not chosen:
        return None
    # A last line such as "1." is where a list was cut off.
    closes = read[-1] is not None and not re.fullmatch(r"\w{1,2}[.)]", lines[-1])
    at_an_end = read[0] is not None or closes
    sure = len(chosen) == 1 and at_an_end and not _TAKES_BACK.search(reply)
    return chosen.pop() if sure else _NO_CHOICE


def _line_choice(line: str, options: Sequence[str]) -> int | None:
    choice = _by_text(line, options)
    return _by_label(line, options, announced=False) if choice is None else choice


def _by_sentence(reply: str, options: Sequence[str]) -> int | None:
    """One plain sentence that ends in one option's whole wording, and mentions no other."""
    if len(reply) > _LONGEST_CLAUSE or "\n" in reply or _first_sentence(reply) != reply.rstrip("."):
        return None
    said = f" {' '.join(_words(reply))} "
    wordings = [f" {' '.join(_option_words(option))} " for option in options]
    found = [place for place, wording in enumerate(wordings) if wording in said]
    if len(found) != 1 or not said.endswith(wordings[found[0]]):
        return None
    lead = said.removesuffix(wordings[found[0]])
    linked = lead.endswith((" is", " are", " was", " were", " by", " it s"))
    return found[0] if linked and not _DOUBTS.search(lead.replace("n t ", "n't ")) else None
