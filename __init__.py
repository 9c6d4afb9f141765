"""BenCzechMark and four further benchmarks, for stock lm-evaluation-harness.

Every Python process imports this module at start-up (see `autoload`), so each public name is
imported only when it is first used.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from benczechmark.api import (
        TasksFailed,
        curves,
        duel,
        errors,
        evaluate,
        evaluate_each,
        find_contamination,
        judge,
        open_run,
        rank,
        score,
        table,
    )
    from benczechmark.evaluation.examples import Example
    from benczechmark.evaluation.grading import each
    from benczechmark.leaderboard.ranking_views import Duel, Ranking
    from benczechmark.leaderboard.run_views import Run, Scores
    from benczechmark.training import track
    from benczechmark.utils.errors import UserError

__all__ = [
    "Duel",
    "Example",
    "Ranking",
    "Run",
    "Scores",
    "TasksFailed",
    "UserError",
    "curves",
    "duel",
    "each",
    "errors",
    "evaluate",
    "evaluate_each",
    "find_contamination",
    "judge",
    "open_run",
    "rank",
    "score",
    "table",
    "track",
]
_NOT_IN_API = {
    "Example": "evaluation.examples",
    "each": "evaluation.grading",
    "track": "training",
    "UserError": "utils.errors",
    "Duel": "leaderboard.ranking_views",
    "Ranking": "leaderboard.ranking_views",
    "Run": "leaderboard.run_views",
    "Scores": "leaderboard.run_views",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_NOT_IN_API.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
