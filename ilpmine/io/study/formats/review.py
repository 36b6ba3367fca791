"""The answers that `ilpmine review` saves."""

from ilpmine.io.study.events import Answer, CodingFile
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.study.review_table import ADDED, is_review, read_review


def _read(source: CodingSource) -> CodingFile:
    rows = read_review(source.table).assign(place=source.table.places())
    answers = [
        Answer(
            *(row.answer, row.error_type, row.start, row.end, row.place, row.session, row.rater),
            is_blind=row.blind == "yes" and row.drawn_as != ADDED,
        )
        for row in rows.itertuples()
    ]
    return CodingFile(source.path, [], answers=answers)


_HEADERS = ("answer", "drawn_as")
REVIEW = CodingFormat(
    "review", lambda source: is_review(source.table), _read, headers=_HEADERS, rank=80
)
