"""Reading a time, however a spreadsheet spelt it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_NUMBERS = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-]\d\d")
_ZONE = re.compile(r"\s?(?:UTC|GMT)(?:([+-]\d\d?)(?::?(\d\d))?)?$")
_CLEAR = ("%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y")
_BY_ORDER = {True: ("%d-%m-%Y",), False: ("%m-%d-%Y",), None: ("%d-%m-%Y", "%m-%d-%Y")}
_CLOCK = re.compile(r"\s(\d\d?):(\d\d)(?::(\d\d))?(?:\s?([AP])M)?$", re.IGNORECASE)


def is_day_first(cells: Iterable[str]) -> bool | None:
    """What a column's dates show of their order, if they show one.

    >>> is_day_first(["02/04/2026", "14/03/2026"]), is_day_first(["02/04/2026"])
    (True, None)
    """
    dates = [(int(found[1]), int(found[2])) for found in map(_NUMBERS.match, cells) if found]
    orders = {first > 12 for first, second in dates if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=1024)
def as_time(cell: str, day_first: bool | None = None) -> str:
    """A time in the form that records use. One with no zone is taken as UTC."""
    text, ahead = cell.strip().replace("/", "-"), timedelta()
    if zone := _ZONE.search(text):
        hours, minutes = zone[1] or "+0", zone[2] or "0"
        ahead = timedelta(hours=int(hours), minutes=int(hours[0] + minutes))
        text = text[: zone.start()]
    try:
        time = _counted(text) or _in_iso(text) or _spelt_out(text, day_first)
        time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time - ahead
    except (ValueError, OverflowError):
        raise ValueError("a time with the year first, such as 2026-08-14 09:30") from None
    return time.isoformat(timespec="microseconds") + "Z"


def _counted(text: str) -> datetime | None:
    """A spreadsheet's days since 1900, or Unix time in seconds or milliseconds."""
    if not (found := re.fullmatch(r"([2-6]\d{4}|1\d{9}|1\d{12})([.,]\d+)?", text)):
        return None
    number, digits = float(text.replace(",", ".")), len(found[1])
    if digits == 5:
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    return datetime.fromtimestamp(number / 10 ** (digits - 10), UTC)


def _in_iso(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None


def _spelt_out(text: str, day_first: bool | None) -> datetime:
    day, *clock = _CLOCK.split(text.replace(",", ""), maxsplit=1)
    time = _day(day, day_first)
    if not clock:
        return time
    hours, minutes, seconds, half, _ = clock
    hour = int(hours) % 12 + 12 * (half.upper() == "P") if half else int(hours)
    return time.replace(hour=hour, minute=int(minutes), second=int(seconds or 0))


@lru_cache(maxsize=1024)
def _day(text: str, day_first: bool | None) -> datetime:
    """Only one that can be read one way. 01/02/2026 needs its column to show the order."""
    forms = (*_CLEAR, *_BY_ORDER[day_first])
    days = set()
    for form in (*forms, *(form.replace("%Y", "%y") for form in forms if form.endswith("%Y"))):
        with suppress(ValueError):
            days.add(datetime.strptime(text, form))
    (day,) = days
    return day
