"""Checks of the sealed plan: its fingerprints, its published files, and its date in git."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from .basics import Faults, NotChecked, Row, canonical, count, differences, sha
from .records import Evidence

CLOCK_SLACK = timedelta(minutes=5)


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def seal_file(number: int) -> str:
    return f"seal-amendment-{number}.json" if number else "seal.json"


def fixings(study: Evidence) -> list[Row]:
    """The seal, then each amendment."""
    if events := study.happened("seal", "amendment"):
        return events
    raise NotChecked("the plan was never sealed")


def question_fingerprint(version: Row) -> str:
    """The SHA-256 of the canonical JSON of an item's salt and its fields that are not empty."""

    def unix(value: Any) -> Any:
        return re.sub("\r\n?", "\n", value) if isinstance(value, str) else list(map(unix, value))

    form = {name: unix(value) for name, value in version["item"].items() if value}
    if "tags" in form:
        form["tags"] = sorted(set(form["tags"]))
    return sha(canonical({**form, "salt": version["salt"]}))


def check_fingerprints(study: Evidence, found: Faults) -> str:
    secret = study.manifest["secret"]
    for number, fixing in enumerate(fixings(study)):
        name, plan = seal_file(number), fixing["data"]["plan"]
        if not fixing.get("opaque") and sha(canonical(plan)) != fixing["data"]["fingerprint"]:
            found.fail(f"the plan in {name} does not have its fingerprint")
        if secret and sha(secret) != plan["secret"]:
            found.fail(f"the shuffle secret is not the one whose hash is in {name}")
        held = study.items_through(fixing["data"]["heads"]["items"]["rows"])
        check_questions(held, plan["questions"], name, found)
    # Only what the last fixing held can be judged: a later item may have come with an import.
    now = {id: v for id, v in study.items.items() if id in held or v["origin"] == "bank"}
    if now != held:
        check_questions(now, plan["questions"], name, found)
    for _ in study.items.keys() - now.keys():
        found.skip("items that were imported after the seal")
    changes = study.source.changes() or [
        path for path, _, _ in differences(plan["settings"], study.manifest["settings"])
    ]
    for change in changes:
        found.fail(f"the plan has changed with no amendment: {change}")
    questions = count(len(plan["questions"]), "question")
    return f"{questions}, in the plan {fixing['data']['fingerprint']}"


def check_questions(items: dict[str, Row], listed: list[str], name: str, found: Faults) -> None:
    held, fingerprints = [v for v in items.values() if v["origin"] != "removed"], set(listed)
    if len(held) != len(listed):
        found.fail(f"{name} has {count(len(listed), 'question')}, and the records {len(held):,}")
    for version in held:
        if "withheld" in version:
            found.skip("fingerprints of questions that are still sealed")
        elif question_fingerprint(version) not in fingerprints:
            found.fail(f"the question or key of item {version['id']} is not the one in {name}")


def check_seal_files(study: Evidence, found: Faults) -> str:
    """Each published file is its record, and tells the truth about what came before it."""
    events = study.happened("seal", "amendment")
    stray = study.source.folder / seal_file(len(events))
    if stray.exists():
        found.fail(f"{stray.name} is here, and the records have lost it")
        return ""
    for number, fixing in enumerate(fixings(study)):
        what = f"amendment {number}" if number else "the seal"
        path = study.source.folder / seal_file(number)
        if path.exists():
            recorded = {"format": 1, "at": fixing["at"], **fixing["data"]}
            recorded.pop("changes", None)
            for key, _, _ in differences(recorded, json.loads(path.read_bytes())):
                key = "date" if key == "at" else key
                found.fail(f"{path.name}: {what}'s {key} is not what the records say")
        else:
            found.fail(f"{path.name} is missing (`blindmark seal` writes it again)")
        for fault in untruths(study, fixing):
            found.fail(f"{what}{fault}")
    seal = events[0]
    earlier = sum(each.at < seal["at"] for each in study.asks.values())
    when = f"after {count(earlier, 'ask')}" if earlier else "before any ask"
    return f"sealed {seal['at'][:19]}Z, {when}; {count(len(events) - 1, 'amendment')}"


def untruths(study: Evidence, fixing: Row) -> Iterator[str]:
    data, at = fixing["data"], moment(fixing["at"])
    for table, head in data["heads"].items():
        if study.links.get((table, head["rows"]), "") != head["link"]:
            yield f" pinned the {table} that came before it, and they have changed since"
    before = [event for event in study.events if event["pk"] < fixing["pk"]]
    pinned = data["heads"]["attempts"]["rows"]
    asked = [each for pk, each in study.attempts.items() if pk <= pinned]
    times = [each["at"] for each in before]
    times += [v["at"] for v in study.items_through(data["heads"]["items"]["rows"]).values()]
    times += [each.at for each in asked if each.origin == "run"]
    if times and moment(max(times)) > at + CLOCK_SLACK:
        yield "'s date is earlier than records that came before it"
    if not sum(each.status == "ok" for each in asked) <= data["responses"] <= pinned:
        yield " misstates how many responses there were"
    if data["marks"] > data["heads"]["marks"]["rows"]:
        yield " misstates how many marks there were"
    if data["unblinded"] != any(event["kind"] == "look" for event in before):
        yield " misstates whether the study had been unblinded"


def git(folder: Path, *arguments: str) -> str:
    """The repository may be a stranger's, so nothing that its settings name is run or fetched."""
    settings = ("core.fsmonitor=false", "log.showSignature=false", "protocol.allow=never")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    program = shutil.which("git")  # Windows looks in the current folder first
    if not (program and Path(program).is_absolute()):
        raise NotChecked("git could not be run")
    command = [
        program,
        "--no-pager",
        "--no-replace-objects",
        *(f for s in settings for f in ("-c", s)),
    ]
    try:
        return subprocess.run(
            [*command, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            check=True,
            timeout=60,
        ).stdout.decode(errors="replace")
    except subprocess.CalledProcessError:
        raise NotChecked("there is no git repository with a commit here") from None
    except (OSError, subprocess.TimeoutExpired):
        raise NotChecked("git could not be run") from None


def check_git(study: Evidence, found: Faults) -> str:
    folder, fingerprint = study.source.folder, fixings(study)[0]["data"]["fingerprint"]
    # An export's own copy is always committed after the data, and says nothing.
    paths = [":(top,glob)**/seal.json", *[":(exclude)seal.json"] * study.source.exported]
    plainly = ("--no-textconv", "--no-ext-diff", "--no-patch", "--format=%ct %at %h")
    commits = git(folder, "log", *plainly, f"-S{fingerprint}", "--", *paths).splitlines()
    if not commits:
        raise NotChecked("the study's seal.json is in no commit of this repository")
    if not study.attempts:
        raise NotChecked("nothing has been asked yet")
    seconds, commit = min((max(int(c), int(a)), h) for c, a, h in map(str.split, commits))
    first = moment(min(each.at for each in study.attempts.values()))
    dated = datetime.fromtimestamp(seconds, first.tzinfo)
    dates = (f"commit {commit} ({dated:%Y-%m-%dT%H:%M:%SZ})", f"({first:%Y-%m-%dT%H:%M:%SZ})")
    if dated > first:
        if git(folder, "rev-parse", "--is-shallow-repository").strip() == "true":
            raise NotChecked("this is a shallow clone, which may lack the first commit")
        found.fail("the seal's date in git, {}, is after the first ask {}".format(*dates))
    return "the seal's first {} precedes the first ask {}".format(*dates)
