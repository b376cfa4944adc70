"""The one view of the analyses: their fields are those of `Results`, and the paths of its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass

from blindmark.analyses.assisted import Assistance
from blindmark.analyses.bench import Benches
from blindmark.analyses.blinding import Blindings
from blindmark.analyses.changes import Changes
from blindmark.analyses.headline import Headlines
from blindmark.analyses.inquiry import MOST_QUOTED, Found, Inquiry, Limit, frames_of
from blindmark.analyses.misses import MissesByModel
from blindmark.analyses.models.commands import Models
from blindmark.analyses.pilots import Pilots
from blindmark.analyses.quotes import Quotations
from blindmark.analyses.rounds import Rounds
from blindmark.analyses.substitution import Substitutions
from blindmark.db.blindfold import Unblinded
from blindmark.db.frames import Frames, has_own_patterns
from blindmark.progress import OnProgress, unheard


@dataclass(frozen=True, repr=False, kw_only=True)
class Results(
    Headlines,
    Quotations,
    Models,
    Assistance,
    Substitutions,
    MissesByModel,
    Changes,
    Benches,
    Blindings,
    Pilots,
    Rounds,
):
    """All that `blindmark stats --json` prints. Nothing here holds a sealed question's wording."""

    title: str
    seed: int
    limits: list[Limit]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        return {
            "title": inquiry.study.title,
            "seed": inquiry.study.seed,
            "limits": inquiry.limits(cls),
        }


def results_of(
    seen: Unblinded,
    frames: Frames | None = None,
    *,
    paired: Sequence[str] | None = None,
    most_quoted: int | None = MOST_QUOTED,
    in_brief: bool = False,
    on_progress: OnProgress = unheard,
) -> Results:
    """Pass `frames` if they have been read. `paired` overrides the study's two conditions."""
    with seen.store.one_moment():
        # All that the short results say of a scan is that a pattern could not be run.
        scan = not in_brief or has_own_patterns(seen.store)
        frames = frames or frames_of(seen, on_progress, scan=scan)
        inquiry = Inquiry(
            seen,
            frames,
            paired=paired,
            most_quoted=most_quoted,
            in_brief=in_brief,
            on_progress=on_progress,
        )
        return inquiry.of(Results)
