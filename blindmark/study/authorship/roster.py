"""Changing the models in a study file, with its comments and layout kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable

from blindmark.files.atomic import write_text
from blindmark.study.judges import Reserve
from blindmark.study.models import OPENROUTER, Model
from blindmark.study.settings import Study
from blindmark.study.study_file import STUDY_FILE, read_study_text


def add_models(folder: Path, roster: Sequence[Model], models: Sequence[Model]) -> None:
    """Append each model after the `roster` that the file has, under a name of its own."""
    if not models:
        return
    path = folder / STUDY_FILE
    document = tomlkit.parse(read_study_text(path))
    listed = document.setdefault("models", tomlkit.aot())
    taken = {model.name.casefold() for model in roster}
    for model in models:
        entry = tomlkit.table() if isinstance(listed, AoT) else tomlkit.inline_table()
        name, copy = model.model, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{model.model} ({copy})"
        taken.add(name.casefold())
        if name != model.model:
            entry["name"] = name
        entry["model"] = model.model
        if model.base_url != OPENROUTER or model.api_key_env:
            entry["base_url"] = model.base_url
        if model.api_key_env:
            entry["api_key_env"] = model.api_key_env
        if "temperature" in model.params:  # not a mere cap on the census
            entry["params"] = _inline(model.params)
        listed.append(entry)
    write_text(path, tomlkit.dumps(document))


def rewrite_models(folder: Path, study: Study, changes: Sequence[tuple[Model, Model]]) -> None:
    """Give each of the study's models or judges the parameters of the one paired with it."""
    if not changes:
        return
    path = folder / STUDY_FILE
    document: Any = tomlkit.parse(read_study_text(path))
    entries = list(zip(study.models, document.get("models", ()), strict=True))
    for reader, judge in study.judges.items():
        entry = document["judges"][reader]
        entries += [(judge, entry), *([(judge.reserve, entry["reserve"])] if judge.reserve else [])]
    for old, new in changes:
        for entry in (entry for model, entry in entries if model is old):
            if isinstance(new, Reserve) and "structured" in entry:
                entry["structured"] = new.structured
            if "params" not in entry:
                entry["params"] = _inline({})
            for name in old.params.keys() - new.params.keys():
                del entry["params"][name]
            entry["params"].update({k: v for k, v in new.params.items() if old.params.get(k) != v})
    write_text(path, tomlkit.dumps(document))


def _inline(params: dict[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(params)
    return table
