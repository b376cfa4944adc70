"""Writing a study's file: a new one, or changes to an existing one that keep its comments."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from shutil import copyfile
from string import Template
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import AoT, InlineTable

from blindmark.errors import BadInput
from blindmark.files.atomic import replacing, write_text
from blindmark.study.authorship.ready_made import kind_of
from blindmark.study.judges import Reserve
from blindmark.study.models import OPENROUTER, Model
from blindmark.study.providers import PROVIDERS_DEFAULT, Provider
from blindmark.study.settings import Study
from blindmark.study.study_file import (
    STUDY_FILE,
    items_path,
    load_study,
    parse_study,
    read_study_text,
)

_TEMPLATE = Path(__file__).with_name("templates") / STUDY_FILE
_MODEL = """\
[[models]]
name = {name}  # the name in results
model = {name}  # the id that is sent
{endpoint}
concurrency = 4"""
_ANY_ENDPOINT = """\
{url}  # any OpenAI-compatible endpoint; OpenRouter if left out
# api_key_env = "MY_KEY"  # the variable that holds the key; OPENROUTER_API_KEY for OpenRouter
params = {{ temperature = 0 }}"""


@dataclass(frozen=True)
class Draft:
    """A study file's text, and the items file to copy in beside it."""

    text: str
    items: Path | None


def _toml(value: str | Sequence[str]) -> str:
    return tomlkit.item(value if isinstance(value, str) else list(value)).as_string()


def new_draft(
    title: str,
    *,
    items: Path | None,
    models: Sequence[str],
    base_url: str | None,
    readers: Sequence[str],
    rubric: str,
    provider: Provider | None = None,
) -> Draft:
    endpoint = _endpoint(base_url, provider)
    tables = [_MODEL.format(name=_toml(model), endpoint=endpoint) for model in models]
    example = _MODEL.format(name=_toml("vendor/model-id"), endpoint=endpoint)
    roster = "\n\n".join(tables) or _commented(example)
    judge = ["[judges.b]", 'model = "vendor/model-id"', *([endpoint] if provider else [])]
    if not (provider and "response_format" in provider.ignores):
        judge.append("structured = true  # hold its replies to a JSON schema")
    kind = kind_of(rubric)
    text = Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=_toml(title),
        seed=f"{date.today():%Y%m%d}",
        items=f"items = {_toml(_copy_name(items))}" if items else '# items = "items.csv"',
        readers=_toml(readers),
        columns=kind.columns,
        settings=kind.settings,
        tables=f"{kind.tables}\n\n{roster}".lstrip(),
        judge=_commented("\n".join(judge)),
    )
    return Draft(text, items)


def _endpoint(base_url: str | None, provider: Provider | None) -> str:
    """The lines of a model's table that say where it is, and what it is sent."""
    url = f"base_url = {_toml(base_url)}" if base_url else f"# base_url = {_toml(OPENROUTER)}"
    if provider is None:
        return _ANY_ENDPOINT.format(url=url)
    key = (
        [f"api_key_env = {_toml(provider.key_variable)}  # holds the key"]
        if provider.key_variable
        else []
    )
    sent = ", ".join(f"{name} = {json.dumps(value)}" for name, value in provider.params.items())
    why = "  # some models refuse any temperature" if PROVIDERS_DEFAULT in sent else ""
    return "\n".join([url, *key, f"params = {{ {sent} }}{why}"])


def _commented(lines: str) -> str:
    return "\n".join(f"# {line.lstrip('# ')}" for line in lines.splitlines())


def next_run_draft(earlier: Path, items: Path | None, left_out: Sequence[str] = ()) -> Draft:
    """The earlier run's plan, comments and all. Its responses, marks and seal stay behind."""
    items = items or items_path(earlier, load_study(earlier))
    document = tomlkit.parse(read_study_text(earlier / STUDY_FILE))
    if items:
        document["items"] = _copy_name(items)
    if left_out:
        document.pop("score_cut_off", None)
        document["leave_out"] = list(left_out)
    return Draft(tomlkit.dumps(document), items)


def with_settings(draft: Draft, settings: Mapping[str, Any]) -> Draft:
    """The draft with these keys set, and without the comments, which would be out of place."""
    given = {key: value for key, value in settings.items() if value is not None}
    try:
        text = tomlkit.dumps(tomllib.loads(draft.text) | msgspec.to_builtins(given))
    except (TypeError, ValueError) as error:
        cause = f"a setting cannot be written to {STUDY_FILE}: {error}"
        raise BadInput(cause, fix="Give text, numbers, lists and dicts.") from None
    return Draft(text, draft.items) if given else draft


def _copy_name(items: Path) -> str:
    return f"items{items.suffix.lower()}"


def write_draft(folder: Path, draft: Draft) -> None:
    """Write the study. Nothing that is already there is replaced."""
    path = folder / STUDY_FILE
    if path.exists():
        raise BadInput("a study is already there", where=folder, fix="Choose another folder.")
    parse_study(draft.text, path)
    if draft.items:
        copy = folder / _copy_name(draft.items)
        if not copy.exists():
            with replacing(copy) as scratch:
                copyfile(draft.items, scratch)
        elif copy.read_bytes() != draft.items.read_bytes():
            raise BadInput(
                "another items file is already there", where=copy, fix="Move it and try again."
            )
    write_text(path, draft.text)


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


def write_readers(folder: Path, readers: Sequence[str]) -> None:
    document = tomlkit.parse(read_study_text(folder / STUDY_FILE))
    document["readers"] = list(readers)
    write_text(folder / STUDY_FILE, tomlkit.dumps(document))
