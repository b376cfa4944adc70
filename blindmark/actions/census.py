"""`census`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from blindmark.actions.context import Context
from blindmark.db.events import Kind, history, log
from blindmark.display import Result
from blindmark.errors import BadInput, BlindmarkError, CheckFailed
from blindmark.runner.census import Catalogue, Finding, mended, probe, refused_conditions, survey
from blindmark.runner.keys import key_for
from blindmark.runner.preflight import ignored_parameters
from blindmark.runner.stops import stop_error
from blindmark.study.authorship.folder import add_models, rewrite_models
from blindmark.study.models import OPENROUTER, Model
from blindmark.study.settings import Study
from blindmark.study.statuses import Status


@dataclass(frozen=True)
class Census(Result):
    """`written` were added to the study file, and `fixed` says what was changed in it.

    The caller raises `error`, once it has shown the rest. `next` is the command to type.
    """

    at: str
    endpoints: list[Catalogue]
    models: list[Finding]
    judges: list[Finding]
    written: list[str]
    fixed: list[str]
    next: str | None
    error: BlindmarkError | None


def census(
    context: Context,
    *,
    base_url: str | None = None,
    api_key_env: str | None = None,
    discover: bool = False,
    match: Sequence[str] = (),
    ask: bool = True,
    write: bool = False,
    fix: bool = False,
) -> Census:
    if (write or fix) and not ask:
        raise BadInput("--write and --fix go by what answers, so must ask", fix="Drop --no-ask.")
    try:
        named = Model(model="any", base_url=base_url or OPENROUTER, api_key_env=api_key_env)
    except ValueError as error:
        raise BadInput(str(error), fix="Correct --base-url or --api-key-env.") from None
    with context.store(hold_to_plan=False, collect=False) as store:
        study = store.study
        seeking = discover or write or match
        search = list(study.models) if seeking else []
        if base_url or api_key_env or not (study.models or (study.judges and not seeking)):
            search = [named]
        context.progress("Listing models", 0, 0)
        listings, found = survey(study.models, search, match, study.run)
        judges = list(_judges(context, study))
        stops = probe(found, study, context.progress) if ask else []
        if ask:
            probe(judges, study, context.progress)
        fixes = _fixes(context, study, [*found, *judges]) if fix else {}
        models = [finding for _, finding in found]
        record = {"endpoints": [*map(asdict, listings)], "models": [*map(asdict, models)]}
        log(store, Kind.CENSUS, private=None, **record)
        at, sealed = history(store, Kind.CENSUS)[-1].at, bool(history(store, Kind.SEAL))
    new = [(m, finding) for m, finding in found if write and finding.answers and not finding.name]
    rewrite_models(context.folder, study, [(old, fixed) for old, fixed, _ in fixes.values()])
    add_models(context.folder, study.models, [fixes.get(id(f), (m, m))[1] for m, f in new])
    for listing in listings:
        if listing.models is None:
            context.warn(f"{listing.address} gave no list of models ({listing.detail}).")
    for model, finding in (*found, *judges):
        model = fixes.get(id(finding), (model, model))[1]
        for warning in _troubles(model, finding, study, fix) if finding.name else ():
            context.warn(warning)
    everyone = [finding for _, finding in (*found, *judges)]
    changes = [line for *_, lines in fixes.values() for line in lines]
    command = "run --dry-run" if new or (study.models and ask) else None
    if any(each.name and each.status == Status.BAD_REQUEST for each in everyone):
        command = None if fix else "census --fix"
    elif sealed and (new or changes):
        command = "amend REASON"
    failure = stop_error(stops) or _none_found(models or everyone, ask)
    written = [model.model for model, _ in new]
    return Census(at, listings, models, everyone[len(models) :], written, changes, command, failure)


def _judges(context: Context, study: Study) -> Iterator[tuple[Model, Finding]]:
    for reader, judge in study.judges.items():
        for role, model in (("reader", judge), ("reserve of", judge.reserve)):
            if model:
                try:
                    key_for(model)
                except BadInput as error:
                    context.warn(f"The {role} {reader} is not tried: {error.cause}.")
                else:
                    yield model, Finding(model.model, model.address, f"{role} {reader}", None, None)


def _fixes(
    context: Context, study: Study, found: list[tuple[Model, Finding]]
) -> dict[int, tuple[Model, Model, list[str]]]:
    """By finding: a model that refused, as it was and as it now answers, and what changed."""
    fixes = {}
    for model, finding in found:
        if finding.status == Status.BAD_REQUEST and (cure := mended(model, study)):
            probe([(cure[0], finding)], study, context.progress)
            name = finding.name or finding.model
            fixes[id(finding)] = model, cure[0], [f"{name}: {change}" for change in cure[1]]
    return fixes


def _troubles(model: Model, finding: Finding, study: Study, fix: bool) -> Iterator[str]:
    yield from ignored_parameters(model, study)
    if finding.status == Status.BAD_REQUEST:
        cure = "No change of its params cured that." if fix else "census --fix looks for the cause."
        yield f"{finding.name} refuses the request that it would be sent. {cure}"
    elif finding.answers and type(model) is Model:
        for condition, why in refused_conditions(model, study):
            yield (
                f"{model.name} refuses the params or system message of {condition} ({why}). "
                f"They are what you are testing, so edit [conditions.{condition}] yourself."
            )


def _none_found(findings: list[Finding], asked: bool) -> CheckFailed | None:
    if any(each.answers if asked else each.listed for each in findings):
        return None
    fix = "Check base_url, which usually ends in /v1. Paid models are found with --match."
    if any(each.status == Status.BAD_REQUEST for each in findings):
        fix = "blindmark census --fix rewrites the parameters that a model refuses."
    if any(each.listed is False for each in findings):
        fix = "Correct the model's id in study.toml, or find others with --discover."
    return CheckFailed("no model answered" if asked and findings else "no model was found", fix=fix)
