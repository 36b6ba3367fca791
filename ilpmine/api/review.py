"""Check a result's moments on video."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.jupyter import JupyterMixin

from ilpmine.api.result import ShownResult
from ilpmine.api.saved import load_result
from ilpmine.core.errors import InputError
from ilpmine.io.store.records import plain_values
from ilpmine.io.tables.cells import plain_text
from ilpmine.review.answer_file import AnswerFile
from ilpmine.review.estimates import ReviewEstimates
from ilpmine.review.videos import find_videos

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ilpmine.report.kit.server import LocalServer

ResultSource = str | Path | ShownResult


@dataclass(frozen=True)
class ReviewSummary(ReviewEstimates, JupyterMixin):
    """What `review_summary` returns, which rich can print."""

    video_offsets: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        """Every figure as plain values."""
        return plain_values(self)

    def __rich__(self) -> "RenderableType":
        from ilpmine.report.review.view import summary_view

        return summary_view(self, self.video_offsets)


def review(
    result: ResultSource,
    out: str | Path,
    *,
    rater: str,
    video: str | Path | None = None,
    blind: bool = True,
    unflagged: float | None = None,
    seed: int = 0,
    port: int = 0,
) -> "LocalServer":
    """Return the server of the review page, which is at its `url`.

    Call its `serve_forever()`, or use it in a `with` block to serve in the background.

    Args:
        result: What `apply` or `mine` returned or wrote.
        out: The CSV file of answers. If it holds this rater's review, that is carried on.
        rater: Who answers.
        video: A folder of videos named after the sessions, or a pattern such as `v/{session}.mp4`.
        blind: Whether to hide scores and rules.
        unflagged: The share of the other segments to mix in: by default 0.2, and at least 30.
        seed: Seeds the sample and its order. Raters who are to be compared need the same.
        port: 0 takes a free one.
    """
    from ilpmine.report.review.desk import review_server

    name, path, shown = plain_text(rater), Path(out).expanduser(), _loaded(result)
    if not name or not name.isprintable():
        raise InputError("--rater: give a name. The answers are saved under it.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"{out}: the answers are a CSV file. End its name in .csv.")
    videos, answers = find_videos(video, shown.segments), AnswerFile(path, shown)
    answers.begin(name, unflagged, seed)
    return review_server(shown.presentation(), answers, videos, blind, port)


def review_summary(result: ResultSource, answers: str | Path) -> ReviewSummary:
    """Estimate precision and missed errors from the answers so far."""
    file = AnswerFile(Path(answers).expanduser(), _loaded(result))
    return ReviewSummary(**vars(file.estimates()), video_offsets=file.offsets())


def _loaded(result: ResultSource) -> ShownResult:
    loaded = load_result(result) if isinstance(result, str | Path) else result
    if not isinstance(loaded, ShownResult):
        raise InputError(f"{result} has no moments. Give a folder that `apply` or `mine` wrote.")
    return loaded
