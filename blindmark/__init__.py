"""Blind double marking of model answers. Start with `create_study` or `open_study`."""

from importlib import import_module

from blindmark.errors import BadInput, BlindmarkError, CannotSave, CheckFailed, HeldBack, Paused

__version__ = "0.3.0"
__all__ = [
    "Agreement",
    "BadInput",
    "BlindmarkError",
    "CannotSave",
    "CheckFailed",
    "HeldBack",
    "OpenStudy",
    "Paused",
    "Progress",
    "Results",
    "agree",
    "create_study",
    "open_study",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from blindmark.api import OpenStudy, agree, create_study, open_study
    from blindmark.db.blindfold import Progress
    from blindmark.results.view import Results
    from blindmark.stats.agreement import Agreement
else:

    def __getattr__(name: str) -> object:
        """Import on first use, since every command imports this package and few need pandas."""
        if name not in __all__:
            raise AttributeError(f"module 'blindmark' has no attribute {name!r}")
        return getattr(import_module("blindmark.api"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
