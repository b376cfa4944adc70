"""What comes before the data: `audit`, `seal`, `amend` and `retire`."""

from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import msgspec

from blindmark import __version__
from blindmark.actions.context import Context
from blindmark.actions.study import collect_folder
from blindmark.db.attempts import fixed_orders
from blindmark.db.blindfold import waiting_for
from blindmark.db.events import Event, Kind, history
from blindmark.db.marks import standing_marks
from blindmark.db.seals import amend_plan, file_name, fixings, planned_items, retire_item, seal_plan
from blindmark.db.store import Store
from blindmark.display import Result
from blindmark.errors import BadInput, CheckFailed
from blindmark.files.sqlite import plain_errors
from blindmark.study.items import Item
from blindmark.study.settings import Study
from blindmark.study.study_file import load_study
from blindmark.text import count

if TYPE_CHECKING:
    from blindmark.stats.bank.audit import BankAudit

BLAME = "`blindmark audit` names the items to blame."
Audited = tuple["BankAudit", list[Item], Study]


@dataclass(frozen=True)
class Sealed(Result):
    """The plan as last fixed, and the data that there was then. `file` is the one to publish."""

    amendment: int | None
    at: str
    file: str
    questions: int
    fingerprint: str
    responses: int
    marks: int
    unblinded: bool
    new: bool


@dataclass(frozen=True)
class Amended(Sealed):
    """`lapsed_marks` were given under a key that has changed."""

    reason: str
    changes: list[str]
    waiting_for: list[str]
    lapsed_marks: int


@dataclass(frozen=True)
class Retired:
    item: str
    versions: list[dict[str, Any]]


def audit(context: Context) -> Audited:
    with context.store(hold_to_plan=False, collect=False) as store:
        audited = _audit(store)
    if not audited[0].items:
        raise BadInput("there are no items to audit", fix="Write your questions in items.csv.")
    return audited


def _audit(store: Store) -> Audited:
    from blindmark.stats.bank.audit import audit_bank

    items = list(planned_items(store).values())
    return audit_bank(items, store.study, fixed_orders(store)), items, store.study


def audit_in_brief(store: Store) -> tuple[bool, str]:
    """Whether the bank passes, and why. A failure raises CheckFailed where a pass is required.

    It is kept until the items or settings change, since a large bank takes seconds to audit.
    """
    imports = len(history(store, Kind.IMPORT))  # they may show options in a fixed order
    basis = msgspec.json.encode((__version__, store.length("items"), imports, store.study))
    state = sha256(basis).hexdigest()
    known, passed, text = msgspec.json.decode(store.seen("audit") or "[0, 0, 0]")
    if known != state:
        from blindmark.analyses.audit import summary

        found, *_ = _audit(store)
        passed, text = found.passed, "\n  ".join(summary(found) if found.items else ())
        store.see("audit", msgspec.json.encode((state, passed, text)).decode())
    if text and not passed and store.study.audit.require:
        raise CheckFailed(text, fix=f"This study requires a pass, so nothing was asked. {BLAME}")
    return passed, text


def seal(context: Context) -> Sealed:
    """Sealing again changes nothing, and only restores missing files."""
    with context.store() as store:
        fixing, new = seal_plan(store)
        sealed = msgspec.convert(_about(store, fixing) | {"new": new}, Sealed)
    plan = store.study.plan
    unwritten = ", ".join(key for key in plan.__struct_fields__ if not getattr(plan, key).strip())
    if new and unwritten:
        context.warn(f"[plan] in study.toml has no {unwritten}. Adding any takes an amendment.")
    if new and sealed.responses:
        responses = count(sealed.responses, "response")
        context.warn(f"This seal comes after {responses}. Reports will say so.")
    return sealed


def amend(context: Context, reason: str) -> Amended:
    # Opened with no word about the changed plan, which this is here to settle.
    with Store(context.folder, load_study(context.folder)) as store, plain_errors(store.path):
        store.warnings += collect_folder(store)
        about = _about(store, amend_plan(store, reason))
        lapsed = about["marks"] - standing_marks(store)
        about |= {"new": True, "waiting_for": waiting_for(store), "lapsed_marks": lapsed}
    if about["reason"] != reason.strip():
        store.warnings.append(f"The reason is recorded as: {about['reason']}")
    for warning in store.warnings:
        context.warn(warning)
    return msgspec.convert(about, Amended)


def _about(store: Store, fixing: Event) -> dict[str, Any]:
    number = len(fixings(store)) - 1
    return fixing.data | {
        "amendment": number or None,
        "at": fixing.at,
        "file": str(store.folder / file_name(number)),
        "questions": len(fixing.data["plan"]["questions"]),
    }


def retire(context: Context, item: str) -> Retired:
    with context.store() as store:
        return Retired(item, retire_item(store, item))
