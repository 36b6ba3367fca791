"""Which columns of a tracker log hold the position of which point."""

import re
from collections.abc import Collection, Sequence

from ilpmine.core.errors import InputError
from ilpmine.io.problems import listed, quoted, suggestion
from ilpmine.io.study.settings import TraceSettings
from ilpmine.io.tables.headers import key_of, parse_header, words_of
from ilpmine.io.tables.table import Table

SINGLE_POINT = "hand"
SIDES = {"l": "left", "r": "right", "links": "left", "rechts": "right", "左": "left", "右": "right"}

_NOT_A_POSITION = re.compile(
    "rot|quat|euler|orient|angle|vel|accel|^acc|acc$|gyro|direction|normal|force|scale|^q$|bodymarker|bonemarker"
)
_POSITION_WORD = re.compile(r"position|^pos|pos$")


def points_in(table: Table) -> dict[str, list[str]]:
    """Return the x, y and z columns of each point in a log. A bare x, y, z is the point `""`."""
    axes: dict[str, dict[str, list[str]]] = {}
    for column in filter(None, table.columns):
        bare = parse_header(column).bare
        for point, axis in {(bare[:-1], bare[-1:]), (bare[1:], bare[:1])}:
            if axis in ("x", "y", "z"):
                axes.setdefault(point, {}).setdefault(axis, []).append(column)
    points = {
        point: [column for axis in "xyz" for column in found.get(axis, [])]
        for point, found in sorted(axes.items())
        if "x" in found and "y" in found
    }
    short = {point: _POSITION_WORD.sub("", point) for point in points}
    return {
        short[point] if list(short.values()).count(short[point]) == 1 else point: columns
        for point, columns in points.items()
    }


def side_of(name: str) -> str:
    """Return `left` or `right` if a name says so, as `LeftHand` and `palm_r` do."""
    whole = (side for side in ("left", "right") if side in key_of(name))
    return next(whole, "") or next((SIDES[w] for w in words_of(name) if w in SIDES), "")


def point_named(wanted: str, names: Collection[str]) -> str | None:
    """Return the point that a user means, who may leave off `position` or a subject's name."""
    by_key = {_POSITION_WORD.sub("", key_of(name)): name for name in names}
    by_key |= {key_of(name): name for name in names}
    key = key_of(wanted)
    found = by_key.get(key, by_key.get(_POSITION_WORD.sub("", key)))
    near = [name for each, name in by_key.items() if len(key) > 2 and each.endswith(key)]
    if key in SIDES or key in SIDES.values():
        near = [name for name in likely_points(names) if side_of(name) == side_of(wanted)]
    return found if found is not None or len(set(near)) != 1 else near[0]


def likely_points(names: Collection[str]) -> list[str]:
    """Return the point, or the left and right pair, that is clearly meant; else nothing."""
    places = [name for name in names if not _NOT_A_POSITION.search(key_of(name))]
    if "" in places:
        return [""]
    sides = [[name for name in places if side_of(name) == side] for side in ("left", "right")]
    if all(len(found) == 1 and "eye" not in key_of(found[0]) for found in sides):
        return [found[0] for found in sides]
    return places if len(places) == 1 else []


def choose_points(names: Collection[str], track: Sequence[str], source: str) -> dict[str, str]:
    """Return the points to follow, by the name that rules will call them."""
    chosen = [] if track else likely_points(names)
    for wanted in track:
        found = point_named(wanted, names)
        if found is None:
            raise InputError(
                f"{source}: there is no point {quoted(wanted)}, only {listed(names)}."
                f"{suggestion(wanted, names)} Correct track under [traces] in study.toml."
            )
        chosen.append(found)
    if not chosen:
        raise InputError(
            f"{source}: it is not clear which of {listed(names)} is the point to follow. "
            f'Name it in study.toml: [traces] track = "{next(iter(names), "hand")}".'
        )
    if len(chosen) == 1:
        return {SINGLE_POINT: chosen[0]}
    sides = [side_of(name) for name in chosen]
    labels = sides if sorted(sides) == ["left", "right"] else track
    return dict(zip(labels, chosen, strict=True))


def position_columns(table: Table, settings: TraceSettings) -> dict[str, list[str]]:
    """Return the headers of the axes of each point to follow."""
    points = points_in(table)
    if settings.position:
        named = settings.position
        remedy = "Correct position under [traces] in study.toml."
        return {
            point: [table.require(axis, remedy=remedy) for axis in axes]
            for point, axes in (named if isinstance(named, dict) else {SINGLE_POINT: named}).items()
        }
    if not points:
        raise InputError(
            f"{table.name}: there are no x and y columns; the header has "
            f"{listed(filter(None, table.columns))}. Name them in study.toml: "
            '[traces] position = ["...", "..."].'
        )
    # Where each point has rows of its own, `track` chooses among those.
    is_of_columns = (
        len(likely_points(points)) != 1
        or point_named((settings.track or [""])[0], points) is not None
    )
    chosen = choose_points(points, settings.track if is_of_columns else [], table.name)
    for columns in (points[point] for point in chosen.values()):
        if len({parse_header(column).bare for column in columns}) < len(columns):
            raise InputError(
                f"{table.name}: the columns {listed(columns)} give an axis twice. "
                'Name the right ones in study.toml: [traces] position = ["...", "..."].'
            )
    return {label: points[point] for label, point in chosen.items()}
