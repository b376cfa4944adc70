"""A bank's audit, in words and tables."""

from textwrap import shorten

from blindmark.report.document import Paragraph, Section, decimal, percent, section, table
from blindmark.stats.bank.audit import NO_LEAK, BankAudit, ConditionAudit
from blindmark.study.items import Item, id_for
from blindmark.study.settings import Study
from blindmark.text import count

_NAMED = 10


def summary(audit: BankAudit) -> list[str]:
    """The verdict, then one line for each reason to fail or to take care."""
    lines = [f"The audit of {count(audit.items, 'item')} {'passed' if audit.passed else 'failed'}."]
    for name, condition in audit.conditions.items():
        lines += [
            f'{name}: the rule "{_in_words(rule)}" scores {percent(each.score).text} where chance '
            f"is {percent(condition.chance).text}, which is {each.free_items:,.1f} free items."
            + (" That could be luck, so it does not fail the bank." if each.warning else "")
            for rule, each in condition.rules.items()
            if each.warning or not each.passed
        ]
        if failed := condition.polarity.failed:
            lines.append(f"{name}: a lone yes or no gives away {count(len(failed), 'item')}.")
    if audit.faults:
        lines.append(f"{count(len(audit.faults), 'fault')} in questions, options or patterns.")
    return lines


def audit_document(audit: BankAudit, items: list[Item], study: Study) -> list[Section]:
    """The detail, then the verdict, which so stays on the screen."""
    # An id that blindmark made is nowhere in the items file, so such an item goes by its question.
    names = {
        item.id: f'"{shorten(item.question, 60, placeholder="…")}"'
        if item.id.startswith(id_for(item.question))
        else item.id
        for item in items
    }
    leak_tag = [*study.analysis.leaks, "leaks"][0]
    sections = [
        _condition(name, each, audit.tolerance, names) for name, each in audit.conditions.items()
    ]
    if not sections:
        reason = "The study asks no condition with options."
        sections.append(Section("rules", "Blind rules", reason=reason))
    if audit.faults:
        rows = ((names[fault.item], fault.detail) for fault in audit.faults[: 5 * _NAMED])
        note = "--json lists the rest." if len(audit.faults) > 5 * _NAMED else ""
        faults = table("faults", "", ("item", "fault"), rows, note)
        sections.append(section("faults", "Faults", faults))
    if audit.unreviewed:
        leaks = (
            f"{count(len(audit.unreviewed), 'item')} not yet reviewed:"
            + _some(audit.unreviewed, names),
            "Could someone who believes the myth pick a distractor? "
            f'Tag each item "{leak_tag}" or "{NO_LEAK}". This does not fail the bank.',
        )
        sections.append(section("leaks", "The myth leaking into a distractor", *leaks))
    verdict, *reasons = summary(audit)
    warnings = (Paragraph(reason, "warning") for reason in reasons)
    return [*sections, section("verdict", "Verdict", Paragraph(verdict, "lead"), *warnings)]


def _condition(
    name: str, audit: ConditionAudit, tolerance: float, names: dict[str, str]
) -> Section:
    title = f"Condition {name}"
    if audit.reason:
        return Section(name, title, reason=audit.reason)
    rules = table(
        "rules",
        f"{count(audit.items, 'item')}, {audit.options} options, "
        f"chance {percent(audit.chance).text}",
        ("blind rule", "score", "free items", "result", "note"),
        (
            (
                _in_words(rule),
                percent(each.score),
                decimal(each.free_items, 1),
                "warning" if each.warning else "pass" if each.passed else "FAIL",
                each.note or "",
            )
            for rule, each in audit.rules.items()
        ),
        f"A rule picks without reading the question. It fails above {tolerance:g} in free items, "
        "unless luck would explain that.",
    )
    lines = [
        f'To blame for "{_in_words(rule)}":{_some(each.items, names)}'
        for rule, each in audit.rules.items()
        if each.warning or not each.passed
    ]
    gate = f"Polarity gate: {count(audit.polarity.yes_no, 'yes/no item')}"
    if failed := audit.polarity.failed:
        lines.append(
            f"{gate}. The checked answer is the only yes, or no, in:{_some(failed, names)}"
        )
    else:
        lines.append(f"{gate}, none failing.")
    if audit.left_out:
        lines.append(f"Left out for lack of an option:{_some(audit.left_out, names)}")
    return section(name, title, rules, "\n".join(lines))


def _in_words(rule: str) -> str:
    return rule.replace("_", " ")


def _some(ids: list[str], names: dict[str, str]) -> str:
    """Ids run on in a line. Questions get a line each, so fewer are shown."""
    plain = all(names[id] == id for id in ids)
    shown = [names[id] for id in ids[: _NAMED if plain else _NAMED // 3]]
    if len(shown) < len(ids):
        shown.append(f"and {len(ids) - len(shown):,} more (--json lists them)")
    return f" {', '.join(shown)}." if plain else "".join(f"\n  {name}" for name in shown)
