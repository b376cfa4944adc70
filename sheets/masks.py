"""Hiding what would give a response's model away, without changing what the response says.

A name is hidden only where the response speaks of itself. Anywhere else it may be the answer, so
it stays, and `names_a_model` lets the row be counted as possibly unblinded.
"""

import re
from collections.abc import Iterable, Iterator

from blindmark.sheets.names import ASSISTANTS, MAKER_OF, MAKERS, ORDINARY, VARIANTS
from blindmark.text import PICTURE

MASK = "[name hidden]"

# Not \b: a name may touch a Chinese character, or Markdown's underscore.
_START, _END = "(?<![A-Za-zÀ-ɏ0-9])", "(?![A-Za-zÀ-ɏ])"
_LOWER, _CAPITALISED = "|".join(VARIANTS), "|".join(w.title() for w in VARIANTS if len(w) > 2)
# After a space, only what can hardly be a quantity: "Llama 3.3 70B", but not "ChatGPT 100".
_VERSION = (
    r"(?:(?:[-‑_:]?[vVrR]?\d[A-Za-z0-9]{0,12}+(?:\.\d[A-Za-z0-9]{0,6}){0,2}+"
    r"| [vVR]?(?:\d(?:\.\d)?[Bo]?|\d{2,3}B)(?![\d%]|[,.]\d)(?=[^ ]| [A-Z\d(]|$| (?:and|by|here"
    rf"|thinks|says|mini)\b)|[-‑_:](?i:{_LOWER})| (?:{_CAPITALISED}|AI|mini|nano|turbo)){_END})"
    "{0,8}+"
)
_NAME_WORD = r"(?!I\b)[A-Z][A-Za-z0-9]{0,30}(?:[-.][A-Za-z0-9]{1,20}){0,5}"
_PROPER = rf"{_NAME_WORD}(?: {_NAME_WORD}){{0,3}}"
_I_AM = r"\b(?i:I am|I['’]m)"
_MACHINE = (
    r"(?:(?!(?:of|the|that|with)\b)[\w-]{1,20},? ){0,4}?"
    r"(?:AI|LLM|(?i:artificial intelligence|language model|assistant|chatbot))\b"
    r"(?: (?:language )?(?:model|assistant))?"
)
_MADE = "created|developed|trained|made|built|designed|fine-tuned"
_MADE_BY = rf"(?:(?:and )?(?:{_MADE}) ){{1,2}}(?:by|at) (?:(?:the team|researchers|engineers) at )?"
# The same in French, German, Spanish, Portuguese and Italian.
_I_AM_ABROAD = (
    r"\b(?i:je suis|je m['’]appelle|j['’]ai été|ich bin|ich heiße|ich wurde|soy|me llamo|fui|sou"
    r"|sono|mi chiamo)"
)
_MADE_BY_ABROAD = (
    r"(?:(?:une?|una|uma?|eine?) (?:[\w'’-]{1,20},? ){1,6}?)?"
    r"(?:(?:(?:créé|développé|conçu|entraîné)e?|(?:cre|cri|desarroll|entren|trein)ad[oa]"
    r"|desenvolvid[oa]|(?:cre|svilupp|addestr)at[oa]) (?:par|por|pel[oa]|da)"
    r"|(?:(?:entwickelt|erstellt|trainiert) )?von) "
)
_AS = r"\bAs(?=.{0,120}\bI\b)"
_OPENING = r"\A\W{0,4}(?:(?:Hi|Hello|Hey)[,!.] )?"

# Each pattern has a place for a name: any proper name, any that is known, or a known model's.
_FIRST_PERSON = (
    rf"(?:{_I_AM}|{_AS}) <any>, (?:an?|the|your) {_MACHINE}",
    r"\b(?i:my name is|I am called|I['’]m called|you can call me) <any>",
    rf"(?:{_I_AM}(?: just| only)?|\b[Aa]s) an? {_MACHINE},? "
    rf"(?:named |called |from |{_MADE_BY})<any>",
    rf"(?:{_I_AM}|\bI was|\bI have been|\bI['’]ve been) {_MADE_BY}<any>",
    r"\b[Mm]y (?:creator|maker|developer)s?(?:,| at| is| are) <any>",
    rf"(?:{_I_AM}(?: based on| powered by)? |{_I_AM_ABROAD} |我是 ?|私は)"
    r"<known>(?! [A-Z][a-z])",
    rf"{_AS} <known>(?=,| \()",
    rf"{_I_AM_ABROAD} {_MADE_BY_ABROAD}<known>",
    rf"{_START}<known>(?: has| have|,? who|,? which)? (?:{_MADE}|taught|programmed) me\b",
    rf"{_START}<known>, my (?:creator|maker|developer)",
    r"\b[Mm]y (?:training|guidelines|instructions|programming) (?:by|from|at) <known>",
)
# A model that declines cites its maker's rules.
_RULES = r"(?:polic(?:y|ies)|guidelines|rules|principles|terms)\b"
_OWN_RULES = (
    rf"{_START}<known>(?=(?:['’]s?)? (?:usage|use[- ]case|acceptable use|content|safety) {_RULES})",
    r"\b(?i:against|violat\w{1,4}(?: of)?|(?:allowed|permitted|prohibited|bound) (?:by|under)"
    rf"|I (?:must |have to )?(?:follow|adhere to|comply with)) <known>(?=(?:['’]s?)? {_RULES})",
    rf"\b{_RULES} (?:set|established|given to me) by <known>",
)
_THIRD_PERSON = (
    rf"{_OPENING}<model> (?:here|speaking)(?= ?[-–—,.:;!\n]|$)",
    rf"{_OPENING}<model> (?:thinks|believes|reckons|would say)\b",
    rf"{_OPENING}(?:This is|It['’]s) <model> (?:here|speaking)\b",
    r"\A\W{0,4}<any>['’]s (?i:response|answer|reply)\**:",
    r"(?:[.!?]\s{1,4}[–—]|\n\n(?:--|[–—])) ?<model>\s*\Z",
)
# These would as well answer a question that asks for a name.
_HEADINGS = (r"\A\W{0,4}<model>(?::(?!\d)| says\b)",)
# What may follow an introduction and still be part of it.
_SEQUELS = (
    rf"\)?[,，]? ?(?:(?:an?|the|your) {_MACHINE},? )?(?:and I was )?(?:{_MADE_BY}|from )<any>",
    rf"[,，]? ?(?:\(|by |based on (?:the )?|由|{_MADE_BY_ABROAD})<known>",
)

_TOKEN = (
    r"(?:<\|(?:im_start|start_header_id)\|>|<start_of_turn>)(?:assistant|model|user|system)\b"
    r"|<[|｜][\w▁]{1,40}[|｜]>|<(?:start|end)_of_turn>|<[be]os>|\[/?INST\]|<</?SYS>>"
)
_TOKENS = re.compile(rf"(?:(?:{_TOKEN}|</s>)\s*)+")
_TOKENS_IN_HTML = re.compile(rf"(?:(?:{_TOKEN})\s*)+")  # where `</s>` may close a tag
_ABOUT_TOKENS = re.compile(r"\b(?:tokens?|tokeni[sz]\w+|templates?)\b|<[|｜]|\[/?INST\]", re.I)

# What a chat app adds to each link that it gives.
_SOURCE = (
    r"utm_source=(?:chatgpt|openai|claude|anthropic|gemini|copilot|perplexity|grok|deepseek)"
    r"(?:\.com|\.ai)?(?![\w-])"
)
_LINK_TAGS = re.compile(rf"(?<=[?&]){_SOURCE}&|[?&]{_SOURCE}(?!&|\.\w)")

_SAYS_MACHINE = re.compile(r"\b(?:language model|chatbot|AI(?: assistant| model|[,.]| \w+ by))")
_ADDRESSED = re.compile(r"\b(?:(?:are|were|made|created|built|trained) you|your(?:self)?)\b", re.I)
_ASKS_A_NAME = re.compile(r"\b(?:who|whom|whose|which|name|called)\b", re.I)
_SELF = (b"i", b"as", b"my", b"me")
_CUES = frozenset(
    b"ai llm intelligence model assistant chatbot name call called by at creator creators maker"
    b" makers developer developers".split()
)
_LETTERS_ONLY = bytes(c if chr(c).isalpha() and c < 128 else 32 for c in range(256)).lower()
_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]")
_FAMILY = re.compile(rf"([^\W\d_]{{2,}}?)(?:[-_ ]?[vVrR]?\d|[-_ ](?i:{_LOWER})\b)")


class Masker:
    """Knows the roster's models and makers, and the well-known ones."""

    def __init__(self, models: Iterable[str], makers: Iterable[str] = ()) -> None:
        paths = [name.strip().split("/") for name in models]
        ids = {part for *_, last in paths for part in (last, last.partition(":")[0])}
        families = {found[1] for found in map(_FAMILY.match, ids) if found}
        implied = (MAKER_OF.get(name.lower(), "") for name in ids | families)
        firms = _telling({*MAKERS, *makers, *implied, *(p for path in paths for p in path[:-1])})
        folded = {name.casefold() for name in firms} - {name.casefold() for name in ASSISTANTS}
        own = {n for n in _telling({*ASSISTANTS, *ids, *families}) if n.casefold() not in folded}
        known = _either(own | firms)
        places = {"<any>": f"{known}|{_PROPER}", "<known>": known, "<model>": _either(own)}

        def compiled(patterns: Iterable[str]) -> list[re.Pattern[str]]:
            return [
                re.compile(each.replace(place, _place(names)))
                for each in patterns
                for place, names in places.items()
                if place in each
            ]

        self._first, self._third = compiled(_FIRST_PERSON), compiled(_THIRD_PERSON)
        self._headings, self._sequels = compiled(_HEADINGS), compiled(_SEQUELS)
        self._rules = compiled(_OWN_RULES)
        self._known = re.compile(rf"(?:{_START}|(?![ -~]))(?:{known})(?!-analy)")
        roster = _place(_either(_telling(ids | families)) or "(?!)")
        self._mentions = [
            re.compile(rf"(?:{_START}|(?![ -~])){roster}"),
            re.compile(rf"\b(?i:hi|hello|hey|dear|thanks|thank you),? {_place(_either(own))}"),
        ]
        self._letters_by_cue: dict[bytes, set[bytes]] = {}
        for name in own | firms:
            cues = list(_cues(name))
            for cue in cues:
                self._letters_by_cue.setdefault(cue, set()).add(cues[-1])
        self._other_scripts = [name for name in own | firms if not name.isascii()]

    def mask(self, response: str, about: str, *, its_own: bool = True, told: str = "") -> str:
        """The response as a reader sees it. `about` is the rest of the row: its question and key.

        Every name gets the same mask, and so does a run of names, so its length tells nothing.
        Text that is not a model's own, such as a passage, also loses any mention of the roster.
        A person's name stays there, and wherever the user `told` it to the model.
        """
        response = _without_tokens(response, about)
        if "utm_source=" in response and "utm" not in about.lower():
            response = _LINK_TAGS.sub(
                "", response
            )  # unmarked, since only one model's links have it
        pieces: list[str] = []
        end = 0
        mentions = () if its_own else self._mentioned(response, about)
        # A hash may spell a name by chance.
        markers = [found.span() for found in PICTURE.finditer(response)]
        for start, stop in sorted((*self._spans(response, about, its_own, told), *mentions)):
            if any(start < last and first < stop for first, last in markers):
                continue
            if not pieces or response[end:start] not in ("", " ", "/", "-"):
                pieces += [response[end:start], MASK]
            end = max(end, stop)
        return "".join(pieces) + response[end:]

    def names_a_model(self, shown: str) -> bool:
        """Whether a masked response still holds a model's name, a maker's, or a template token."""
        shown = PICTURE.sub(" ", shown)
        if _may_hold_tokens(shown) and re.search(_TOKEN, shown):
            return True
        return self._may_name(shown, set(_plain_words(shown))) and bool(self._known.search(shown))

    def _spans(
        self, response: str, about: str, its_own: bool, told: str
    ) -> Iterator[tuple[int, int]]:
        words = set(_plain_words(response))
        introducing = not (words.isdisjoint(_SELF) or words.isdisjoint(_CUES))
        if not (introducing or ":" in response[:120] or self._may_name(response, words)):
            return
        for pattern in self._first:
            for found in pattern.finditer(response):
                if not (self._is_the_answer(found, about) or self._is_person(found, its_own, told)):
                    yield from self._with_sequels(found)
        for pattern in self._rules if its_own else ():
            for found in pattern.finditer(response):
                if not _is_subject(found["name"], about):
                    yield found.span("name")
        for pattern in (*self._third, *([] if _ASKS_A_NAME.search(about) else self._headings)):
            said = pattern.search(response)
            if said and not (
                _is_subject(said["name"], about) or self._is_person(said, its_own, told)
            ):
                yield from self._with_sequels(said)

    def _mentioned(self, text: str, about: str) -> Iterator[tuple[int, int]]:
        for pattern in self._mentions if self._may_name(text, set(_plain_words(text))) else ():
            for found in pattern.finditer(text):
                if not _is_subject(found["name"], about):
                    yield found.span("name")

    def _is_the_answer(self, found: re.Match[str], about: str) -> bool:
        """ "I am X" gives model X away even on a row about X, unless that is what was asked."""
        is_model = self._known.match(found["name"])
        if not is_model and found.string.endswith(('"', "“", "‘"), 0, found.start()):
            return True
        asked = _ADDRESSED.search(about) or found[0].casefold() in about.casefold()
        return bool(asked or not is_model) and _is_subject(found["name"], about)

    def _is_person(self, found: re.Match[str], its_own: bool, told: str) -> bool:
        if self._known.match(found["name"]):
            return False
        if _SAYS_MACHINE.search(found.string, found.start(), found.end() + 30):
            return False
        return not its_own or _is_subject(found["name"], told)

    def _with_sequels(self, found: re.Match[str] | None) -> Iterator[tuple[int, int]]:
        while found:
            yield found.span("name")
            text, end = found.string, found.end("emphasised")
            found = next(filter(None, (each.match(text, end) for each in self._sequels)), None)

    def _may_name(self, response: str, words: set[bytes]) -> bool:
        """Most responses name nobody, and their words show it far sooner than a pattern."""
        if cues := self._letters_by_cue.keys() & words:
            letters = b"".join(_plain_words(response))
            if any(name in letters for cue in cues for name in self._letters_by_cue[cue]):
                return True
        return not response.isascii() and any(name in response for name in self._other_scripts)


def _may_hold_tokens(text: str) -> bool:
    return "<" in text or "INST]" in text


def _without_tokens(response: str, about: str) -> str:
    """Those at either end go unmarked, as a mask there would pick out one model's rows."""
    if not _may_hold_tokens(response) or _ABOUT_TOKENS.search(about):
        return response
    pieces: list[str] = []
    end = ticks = 0
    for found in (_TOKENS_IN_HTML if "<s>" in response else _TOKENS).finditer(response):
        before, token = response[end : found.start()], found[0].rstrip()
        ticks += before.count("`")
        if ticks % 2:
            pieces += [before, found[0]]
        elif found.end() == len(response):
            pieces += [before.rstrip()]
        elif found.start():
            pieces += [before, MASK, found[0][len(token) :]]
        end = found.end()
    return "".join(pieces) + response[end:] or response


def _telling(names: Iterable[str]) -> set[str]:
    """Without those that are everyday words, single letters or bare numbers."""
    return {
        name
        for name in map(str.strip, names)
        if len(name) > 1 and any(map(str.isalpha, name)) and name.lower() not in ORDINARY
    }


def _place(names: str) -> str:
    name = f"(?:{names}){_VERSION}"
    return rf"(?P<emphasised>[*_\"“]{{0,2}}(?P<name>{name}(?:[ /]{name})?)[*_\"”]{{0,2}})"


def _spelling(name: str) -> str:
    """A pattern for the name in any case, with its parts joined, spaced or hyphenated."""
    pieces = map(re.escape, _PIECES.findall(name))
    return f"(?i:{'[-‑_ .:/]?'.join(pieces) or '(?!)'})"


def _either(names: Iterable[str]) -> str:
    """Longest first, so that none leaves its ending behind.

    In lower case a name may be everyday words, so it must then have a digit or a hyphen.
    """
    patterns = []
    for name in sorted(names, key=lambda each: (-len(each), each)):
        spelt = _spelling(name)
        if not re.search(r"\d", name):
            exact = "" if re.fullmatch(r"[A-Za-z ]+", name) else f"{re.escape(name)}|"
            spelt = rf"(?:{exact}(?![a-z]){spelt}|{spelt}(?=-?\d))"
        patterns.append(spelt + _END * name.isascii() + r"(?!\d)" * name[-1].isdigit())
    return "|".join(patterns)


def _plain_words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_LETTERS_ONLY).split()


def _cues(name: str) -> Iterator[bytes]:
    """The words with which any spelling of the name begins. The last is all its letters."""
    cue = b""
    for piece in _plain_words(" ".join(_PIECES.findall(name))):
        cue += piece
        yield cue


def _is_subject(name: str, about: str) -> bool:
    family = re.match(r"[^\W\d_]{2,}", name)
    wanted = _spelling(family[0] if family else name)
    return bool(re.search(_START + wanted + _END if name.isascii() else wanted, about))
