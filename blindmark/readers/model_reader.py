"""The store's side of a model reader: who it is, its pauses, and the doubts about it."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from blindmark.db.asks import lift_pause, pauses_in_force, set_pause
from blindmark.db.attempts import distinct
from blindmark.db.qualification import qualifications
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.progress import OnProgress
from blindmark.runner.judge import Pass, read_rows
from blindmark.runner.lanes import Stop
from blindmark.runner.stops import pause_line
from blindmark.sheets.sheet import Sheet
from blindmark.study.families import family_of
from blindmark.study.judges import Judge
from blindmark.study.models import Model


def judge_of(store: Store, reader: str, *, reserve: bool) -> Judge:
    judge, where = store.study.judges.get(reader), store.folder / "study.toml"
    if judge is None:
        fix = f'Add a table [judges.{reader}] with model = "ID" and, if need be, its base_url.'
        raise BadInput(f'reader "{reader}" is not a model', where=where, fix=fix)
    if not reserve:
        return judge
    if judge.stand_in is None:
        fix = f'Add a table [judges.{reader}.reserve] with model = "ID".'
        raise BadInput(f'reader "{reader}" has no reserve', where=where, fix=fix)
    return judge.stand_in


def have_read(
    store: Store,
    sheet: Sheet,
    model: Judge,
    progress: OnProgress,
    note: Callable[[str, str], None],
    *,
    wait: bool,
    now: bool,
) -> Pass:
    """One pass over the unmarked rows, minding a quota's pause from an earlier run."""
    # Pauses are kept by name, and a model under test may have the same one.
    model = replace(model, name=f"{model.name} (reader {sheet.reader})")
    if not sheet.unmarked:
        return Pass(model)
    for pause in () if wait or now else pauses_in_force(store, [model]):
        return Pass(model, stop=Stop(pause.status, pause.detail, pause.until))

    def on_pause(_: Model, stop: Stop) -> None:
        assert stop.until
        set_pause(store, model, stop.until, stop.status, stop.detail)
        if wait:
            note("Waiting", f"{model.name}: {pause_line(stop)}")

    done = read_rows(sheet, model, store.study.run, progress, wait=wait, on_pause=on_pause)
    if done.stop is None:
        lift_pause(store, model.name)
    return done


def doubts_about(store: Store, reader: str) -> Iterator[str]:
    study = store.study
    model = study.judges[reader].model
    tests = [q for q in qualifications(store) if (q.reader, q.judge) == (reader, model)]
    if (outcome := tests[0].outcome if tests else "not taken") != "passed":
        see = "Reports will say so. See `blindmark qualify`."
        yield f"{model} has not qualified ({outcome}). {see}"
    others = [each.model for name, each in study.judges.items() if name != reader]
    family = family_of(model, study)
    for names, role in ((distinct(store, "model"), "under test"), (others, "another reader")):
        if model in names:
            yield f"{model} is also {role}."
        elif kin := [name for name in names if family and family_of(name, study) == family]:
            yield f"{model} shares a family with {', '.join(kin)} ({role}), and may share a bias."
