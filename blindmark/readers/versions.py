"""Putting a judge's version to use: any change to its model, or to what it is sent, makes one."""

from blindmark.db.changes import rubrics_of
from blindmark.db.events import Kind, log
from blindmark.db.store import Store
from blindmark.db.versions import judges_marking, versions_of
from blindmark.readers.batches import sheet_path
from blindmark.readers.collection import collect_sheet
from blindmark.study.judges import instructions
from blindmark.study.plan_form import canonical, digest, plain
from blindmark.study.settings import Study


def digest_of_judge(study: Study, reader: str) -> str:
    """A reserve only stands in, so it is no part of this."""
    judge = study.judges[reader]
    told = sorted({instructions(rubric, judge.prompt) for rubric in rubrics_of(study).values()})
    sent = [judge.model, judge.params, judge.structured, told, study.show]
    return digest(canonical(plain(sent)))[:16]


def is_rewritten(store: Store, reader: str) -> bool:
    """Whether the study file has another version than the one that last read."""
    known = versions_of(store, reader)
    return bool(known) and known[-1].digest != digest_of_judge(store.study, reader)


def take_up_version(store: Store, reader: str) -> int:
    """Record the version in the study file, unless it is the present one, and give its number.

    One that was used before has its number and its marks again. One that marked nothing, as after
    a slip in its model's id, passes its number on.
    """
    judge, now = store.study.judges[reader], digest_of_judge(store.study, reader)

    def record(version: int, digest: str, model: str, prompt: str, after: int) -> int:
        about = {"digest": digest, "model": model, "prompt": prompt}
        log(store, Kind.VERSION, reader=reader, version=version, after=after, **about)
        return version

    with store.writing():
        if not versions_of(store, reader):
            # Marks that were imported, or given under an earlier release, are all of version 1.
            used = judges_marking(store, reader)
            own = {judge.model, judge.reserve and judge.reserve.model}
            if not used or (not judge.prompt and own.intersection(used)):
                return record(1, now, judge.model, judge.prompt, 0)
            record(1, "", used[0], "", 0)
        known = versions_of(store, reader)
        if known[-1].digest == now:
            return known[-1].version
        if (path := sheet_path(store, reader)).exists():
            collect_sheet(store, path)
            path.unlink()
        number = max(each.version for each in known) + 1
        number = number if judges_marking(store, reader) else known[-1].version
        number = next((each.version for each in known if each.digest == now), number)
        return record(number, now, judge.model, judge.prompt, store.length("marks"))
