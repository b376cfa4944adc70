"""What the verifier is told about a study, whether through an export or straight from the store."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from blindmark import __version__
from blindmark.db.records import Record
from blindmark.db.seals import chain_heads
from blindmark.db.store import Store
from blindmark.display import Brief
from blindmark.proof.verifier.basics import FORMAT
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.study import conditions
from blindmark.study.judges import Judge
from blindmark.study.plan_form import plain, plan_settings
from blindmark.study.settings import Study

if TYPE_CHECKING:
    from pandas import DataFrame


SCANNED = ("id", "screen", "choice", "hedged", "cites_own_site")


@dataclass(frozen=True)
class Check:
    """`status` is pass, fail, partly checked or not checked. `faults` has the first failures.

    `corrected` has the figures of an older export that this release works out by another method.
    """

    id: str
    label: str
    status: str
    detail: str
    failures: int
    faults: list[str]
    left_out: dict[str, int]
    corrected: list[str]


@dataclass(frozen=True, repr=False)
class Verification(Brief):
    passed: bool
    checks: list[Check]


def as_data(value: Any) -> Any:
    """Results as they are in `--json`."""
    return json.loads(msgspec.json.encode(value))


def manifest_of(store: Store, secret: str | None) -> Record:
    return {
        "format": FORMAT,
        "blindmark": __version__,
        "secret": secret,
        "heads": chain_heads(store),
        "settings": plan_settings(store.study),
        "study_file": public_settings(store.study),
        # For responses that were imported under a condition which the plan does not name.
        "built_in": plain({"conditions": conditions.BUILT_IN, "rubrics": BUILT_IN}),
    }


def scanned_rows(responses: "DataFrame") -> Iterator[Record]:
    """What each response's text amounts to. The option that it chose counts from 1."""
    frame = responses[list(SCANNED)].assign(choice=responses["choice"] + 1)
    cells = (frame[name].astype(object).where(frame[name].notna(), None) for name in SCANNED)
    return (dict(zip(SCANNED, row, strict=True)) for row in zip(*cells, strict=True))


def public_settings(study: Study) -> Record:
    """Made afresh, since a comment or a web address in the researcher's own may hold a key."""

    def public(model: Any) -> Any:
        reserve = {"reserve": public(model.reserve)} if getattr(model, "reserve", None) else {}
        return msgspec.structs.replace(model, base_url=model.address, **reserve)

    study = msgspec.structs.replace(
        study,
        items="items.csv",
        models=tuple(map(public, study.models)),
        judges={reader: public(judge) for reader, judge in study.judges.items()},
    )
    settings: Record = plain(study, Judge.__struct_fields__)
    # A table named for a built-in condition is read as changes to it.
    settings["conditions"] = {
        name: plain(each) | {"myth": each.myth, "leading": each.leading}
        for name, each in study.conditions.items()
        if each != conditions.BUILT_IN.get(name)
    }
    return {key: value for key, value in settings.items() if value != {}}
