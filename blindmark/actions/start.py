"""`init` and `status`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blindmark.actions.context import Context
from blindmark.db.store import STORE_FILE, Store
from blindmark.errors import BadInput
from blindmark.study.authorship.folder import new_draft, next_run_draft, with_settings, write_draft
from blindmark.study.bank import open_bank
from blindmark.study.providers import AZURE, UNNAMED_RESOURCE, azure_address, provider_named
from blindmark.study.study_file import STUDY_FILE, load_study

if TYPE_CHECKING:
    from blindmark.results.status import Standing


@dataclass(frozen=True)
class Started:
    """`columns` says how the headers of `source`, the items file, were read."""

    path: Path
    source: Path | None
    items: int
    columns: list[str]


def init(
    context: Context,
    *,
    items: Path | None = None,
    models: Sequence[str] = (),
    base_url: str | None = None,
    provider: str | None = None,
    readers: Sequence[str] = (),
    rubric: str | None = None,
    earlier: Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Started:
    """Start a study in the context's folder. `settings` are keys of its study file."""
    if earlier and (models or base_url or provider or readers or rubric):
        raise BadInput(
            "--from takes its models, readers and rubric from the earlier study",
            fix="Leave those options out, and edit the new study.toml afterwards.",
        )
    known = provider_named(provider) if provider else None
    if known is AZURE and (endpoint := base_url or os.environ.get("AZURE_OPENAI_ENDPOINT")):
        base_url = azure_address(endpoint.strip())
    base_url = base_url or (known.base_url if known else None)
    if earlier:
        left_out = load_study(earlier).left_out(earlier=False)
        if (earlier / STORE_FILE).is_file():
            with Store(earlier, load_study(earlier)) as store:
                left_out = store.left_out
        draft = next_run_draft(earlier, items, left_out)
    else:
        draft = new_draft(
            context.folder.resolve().name,
            items=items,
            models=models,
            base_url=base_url,
            readers=readers or ["a", "b"],
            rubric=rubric or "myth",
            provider=known,
        )
    bank = open_bank(draft.items) if draft.items else None
    if items and bank and not bank.items:
        fix = "Add a question under it, or start without an items file."
        raise BadInput("it has a header and no rows", where=items, fix=fix)
    write_draft(context.folder, with_settings(draft, settings or {}))
    path = context.folder / STUDY_FILE
    if known and base_url == AZURE.base_url:
        context.warn(f"In {STUDY_FILE}, put your resource's name in place of {UNNAMED_RESOURCE}.")
    if known and not models:
        key = f" --api-key-env {known.key_variable} --match TEXT" if known.key_variable else ""
        find = f"blindmark census --base-url {base_url}{key} --write"
        context.warn(f"No --model was given. Fill in [[models]], or find some with: {find}")
    if bank is None:
        return Started(path, None, 0, [])
    for note in bank.notes:
        context.warn(note)
    return Started(path, draft.items, len(bank.items), list(bank.mapping.lines()))


def status(context: Context) -> "Standing":
    from blindmark.results.status import standing_of

    with context.store(hold_to_plan=False) as store:
        return standing_of(store)
