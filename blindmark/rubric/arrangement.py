"""What a row shows: one response, or two side by side."""

from typing import NamedTuple

from blindmark.rubric.preference import LEFT, RIGHT


class Arrangement(NamedTuple):
    """The words that differ between the two, so that no caller need ask which it has."""

    noun: str
    # What a reader knows each response by, and what tells them apart in the results.
    labels: tuple[str, ...]
    sides: tuple[str, ...]
    # What was on a sheet, and how it was read, in a report's methods.
    described: str
    judged: str
    read: str
    on_the_shuffle: str
    on_the_marks: str
    # Why models' own figures may give no order.
    unalike: str


ALONE = Arrangement(
    noun="answer",
    labels=("response",),
    sides=("",),
    described="one answer",
    judged="absolute",
    read="Open answers were marked by {readers}",
    on_the_shuffle="",
    on_the_marks="",
    unalike="had different questions",
)
SIDE_BY_SIDE = Arrangement(
    noun="pair",
    labels=(LEFT, RIGHT),
    sides=("a", "b"),
    described="two answers side by side",
    judged="relative",
    read="{rows} of answers were set side by side for {readers}",
    on_the_shuffle="The sides of each pair were shuffled for each of them.",
    on_the_marks="The shuffle of the sides is undone: the marks a and b are a pair's two "
    "responses.",
    unalike="met different rivals",
)
