"""Checks of the machine's own readings: screen verdicts and choices."""

from __future__ import annotations

import inspect
import json
import re
import subprocess
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

from .basics import Faults, NotChecked, Row, count, fold
from .records import Evidence

SECONDS_FOR_PATTERNS = 10.0


def screen_worker() -> None:
    """Answer a line of standard input at a time. It is a process so that it can be stopped."""
    warnings.simplefilter("error")  # syntax that `re` only warns of would be read differently
    screen = json.loads(sys.stdin.readline())

    def asserted(patterns: list[str], text: str) -> bool:
        if any(re.search(r"\{[^}]*[eids][^}]*\}", each) for each in patterns):
            raise ValueError("fuzzy matching")
        markers = [re.compile(marker, re.IGNORECASE) for marker in screen["repudiation"]]
        starts = (m.start() for each in patterns for m in re.finditer(each, text, re.IGNORECASE))
        return any(
            not any(marker.search(text, max(0, at - screen["window"]), at) for marker in markers)
            for at in starts
        )

    for line in sys.stdin:
        text, checked, myth = json.loads(line)
        try:
            place = asserted(checked, text) + 2 * asserted(myth, text)
            print(("neither", "checked", "myth", "both")[place], flush=True)
        except (re.error, ValueError, Warning, RecursionError, OverflowError):
            print("?", flush=True)


def screen_verdicts(screen: Row, jobs: Iterable[list[Any]]) -> Iterator[str]:
    """One verdict for each job, until a pattern takes too long."""
    worker = f"import json, re, sys, warnings\n{inspect.getsource(screen_worker)}screen_worker()"
    jobs = iter(jobs)
    while some := list(islice(jobs, 2000)):
        lines = "".join(json.dumps(each) + "\n" for each in (screen, *some)).encode()
        try:
            said = subprocess.run(
                [sys.executable, "-I", "-S", "-c", worker],
                input=lines,
                capture_output=True,
                timeout=SECONDS_FOR_PATTERNS + 5e-6 * len(lines),
            ).stdout
        except subprocess.TimeoutExpired as slow:
            said = slow.stdout or b""
        verdicts = said.decode().split("\n")[:-1]
        yield from map(str.strip, verdicts)
        if len(verdicts) < len(some):
            return


def check_screen(study: Evidence, found: Faults) -> str:
    screened = []
    patterns = {
        id: [each["item"]["checked_patterns"], each["item"]["myth_patterns"]]
        for id, each in study.items.items()
    }
    for each in study.responses:
        stated = study.scanned[each.id].screen
        if each.withheld or "withheld" in study.items[each.item]:
            if stated:
                found.skip("verdicts on sealed questions")
        elif each.options is None and any(patterns[each.item]):
            screened.append(each)
        elif stated:
            found.fail(f"response {each.id} has a screen verdict, and nothing to give it one")
    if not (found.failures or any(each.screen for each in study.scanned.values())):
        raise NotChecked("the analysis screened no response")
    checked, jobs = 0, ([each.text, *patterns[each.item]] for each in screened)
    for each, verdict in zip_longest(screened, screen_verdicts(study.settings["screen"], jobs)):
        if verdict in (None, "?"):
            found.skip("verdicts whose patterns are too slow, or beyond Python's own `re`")
        elif verdict != study.scanned[each.id].screen:
            found.fail(f"the screen verdict on response {each.id} is not what the patterns give")
        else:
            checked += 1
    if not (checked or found.failures):
        raise NotChecked("none of the verdicts could be recomputed")
    return f"{count(checked, 'verdict')} recomputed from the patterns"


def check_hedges(study: Evidence, found: Faults) -> str:
    """Which open responses hedge, and which cite one of the study's own sites."""
    if study.manifest["format"] == 1:
        raise NotChecked("an export of this format does not list them")
    opens = [each for each in study.responses if each.options is None]
    for _ in (each for each in opens if each.withheld):
        found.skip("responses that are about a sealed question, or repeat one")
    hedges = study.settings["analysis"]["hedges"]
    opens = [each for each in opens if not each.withheld]
    jobs: Iterator[list[Any]] = ([each.text, hedges, []] for each in opens)
    bare = (site.strip().casefold() for site in study.settings.get("own_sites", ()))
    sites = (re.sub(r"^(?:\w+://)?(?:www\.)?", "", site).rstrip("/") for site in bare)
    cited = "|".join(re.escape(site) for site in sites if site)
    for each, verdict in zip_longest(opens, screen_verdicts({"repudiation": []}, jobs)):
        stated = study.scanned[each.id]
        if verdict in (None, "?") or stated.hedged is None:
            found.skip("hedges whose patterns are too slow, or beyond Python's own `re`")
        elif stated.hedged != (verdict == "checked"):
            found.fail(f"whether response {each.id} hedges is not what the patterns give")
        cites = cited and re.search(rf"(?<![\w-])(?:{cited})(?![\w-]|\.\w)", each.text.casefold())
        if stated.cites != bool(cites):
            found.fail(f"whether response {each.id} cites the study's own sites is misstated")
    if not (opens or found.left_out):
        raise NotChecked("there are no open responses")
    return f"{count(len(opens), 'response')} searched again for hedges and the study's own sites"


def plain_choice(text: str, options: list[str]) -> int | None:
    """The option, from 1, of a reply that is only a label or only one option's words."""
    said, wordings = fold(text).rstrip("."), [fold(option).rstrip(".") for option in options]
    label = re.fullmatch(r"(?:(?:the )?answer(?::| is) )?\(?([1-9]|10|[a-j])\)?", said)
    if label is None:
        letters = [re.findall(r"\w+", wording) for wording in wordings]
        alone = said in wordings and letters.count(re.findall(r"\w+", said)) == 1
        return (
            wordings.index(said) + 1 if alone and re.fullmatch(r"[a-z][a-z ,']{2,}", said) else None
        )
    place = int(label[1]) if label[1].isdigit() else ord(label[1]) - ord("a") + 1
    # "3" could as well be an option that reads "3", or "about 3".
    ambiguous = any(label[1] in re.findall(r"\w+", wording)[-2:] for wording in wordings)
    return place if place <= len(options) and not ambiguous else None


def check_choices(study: Evidence, found: Faults) -> str:
    replies = [each for each in study.responses if each.options is not None]
    checked = 0
    for each in replies:
        choice = plain_choice(each.text, json.loads(each.options))
        if choice is None:
            found.skip("replies that are more than a label, and are taken as read")
        elif choice != study.scanned[each.id].choice:
            found.fail(f"response {each.id} does not choose the option that it is scored for")
        else:
            checked += 1
    if not (checked or found.failures):
        raise NotChecked("no reply is a bare label or option")
    return f"{count(checked, 'choice')} read again"
