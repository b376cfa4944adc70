"""A model as a reader. It is given a sheet and nothing else, one row to a stateless call."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from blindmark.progress import OnProgress
from blindmark.rubric.rubric import Rubric
from blindmark.runner.lanes import Request, RequestGroup, Stop
from blindmark.runner.sender import Sender, Try
from blindmark.runner.verdicts import read_verdict
from blindmark.sheets.rows import Row, Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.study.conditions import parameters, request_body
from blindmark.study.judges import Judge, instructions, promised, response_format
from blindmark.study.models import Model, Run
from blindmark.study.statuses import Status
from blindmark.text import MARK, count, now, pictures_in, worded

NO_MARK = "no_mark"
MARKED = "marked"


@dataclass
class Pass:
    """One model's go at the unmarked rows. `ended` counts them by MARKED, NO_MARK or failure."""

    model: Model
    ended: Counter[str] = field(default_factory=Counter)
    stop: Stop | None = None

    @property
    def failed(self) -> int:
        """Rows that the model never got to answer, through no doing of its own."""
        its_own = (MARKED, NO_MARK, Status.REFUSED, Status.EMPTY)
        return self.ended.total() - sum(self.ended[each] for each in its_own)

    @property
    def summary(self) -> str:
        """Counts only: the researcher is still blind to the marks."""
        others = [
            f"{n:,} {'named no mark' if how == NO_MARK else how.replace('_', ' ')}"
            for how, n in self.ended.items()
            if how != MARKED
        ]
        marked = f"{self.model.model}: {count(self.ended[MARKED], 'row')} model-labelled"
        return "; ".join([marked, *others]) + "."


def request_about(row: Row, rubric: Rubric, model: Judge) -> str:
    """The row goes as JSON, which no response can break out of. Its pictures follow, by name."""
    data = {"question": row.question, **promised(rubric, row.options)}
    for pane in row.panes:
        pane.tell(data)
    told = json.dumps(data, ensure_ascii=False)
    markers = (MARK + name for name in dict.fromkeys(pictures_in(told)))
    content = "\n\n".join([worded(told), *(f"{worded(each)}:\n{each}" for each in markers)])
    messages = [
        {"role": "system", "content": instructions(rubric, model.prompt)},
        {"role": "user", "content": content},
    ]
    shape = {"response_format": response_format(rubric, row.options)} if model.structured else {}
    return request_body(model, messages, parameters(model, shape))


def read_rows(
    sheet: Sheet,
    model: Judge,
    run: Run,
    progress: OnProgress,
    *,
    wait: bool,
    on_pause: Callable[[Model, Stop], None],
) -> Pass:
    """Ask the model about each unmarked row. Every attempt is saved on the sheet as it ends."""
    done, total = Pass(model), sheet.unmarked

    def save(tries: list[Try]) -> None:
        for attempt in tries:
            row = attempt.tag
            entry = _entry(attempt, row, sheet.rubrics[row.part])
            if sheet.entry(row.token).mark is None:  # a second `judge` may have got there first
                sheet.append(entry)
            if attempt.final:
                unmarked = NO_MARK if attempt.reply.status is Status.OK else attempt.reply.status
                done.ended[MARKED if entry.mark else unmarked] += 1
                progress("Reading", done.ended.total(), total)

    rows = map(sheet.row, sheet.positions("unmarked"))
    requests = (Request(row, request_about(row, sheet.rubrics[row.part], model)) for row in rows)
    work = [(model, (RequestGroup(0, [each]) for each in requests))]
    sender = Sender(work, save, run, wait=wait, on_pause=on_pause, pictures=sheet.picture)
    done.stop = sender.send().get(model.name)
    if sender.interrupted:
        raise KeyboardInterrupt
    return done


def _entry(attempt: Try, row: Row, rubric: Rubric) -> Verdict:
    reply = attempt.reply
    verdict = read_verdict(reply.text or "", row, rubric) if reply.status is Status.OK else None
    answers, reason = verdict or ({}, None)
    exchange = {
        "status": reply.status,
        "failure": reply.detail,
        "served_model": reply.served_model,
        "cost": reply.cost,
        "request": attempt.request,
        "reply": attempt.exchange.raw,
    }
    return Verdict(
        row.token,
        note=reason,
        at=now(),
        seconds=round(attempt.exchange.seconds, 3),
        judge=attempt.model.model,
        detail=json.dumps(exchange),
    ).answered(rubric, answers)
