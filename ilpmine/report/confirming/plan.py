"""A study plan as a table, curves and words."""

from rich.console import Group, RenderableType

from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.plan.pilot import CONVINCING
from ilpmine.mining.plan.power import RANGE_TAIL, Power, StudyPlan
from ilpmine.report.kit.chart import Chart, Guide, Line, Mark
from ilpmine.report.kit.numbers import percent
from ilpmine.report.kit.style import BLUE, MUTED, ORANGE
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import bar, cautions, heading, plain
from ilpmine.report.mining.wording import SIMULATED

WANTED = 0.8
_BAR_WIDTH = 10


def plan_view(plan: StudyPlan) -> RenderableType:
    """What was assumed, the power at each size, and the sentence."""
    pilot = plan.pilot
    table = TextTable(
        "Power, if there is a pattern" if pilot else "Power",
        [">People", ">Errors", ">To find", "", ">To confirm", ""],
        [_row(size) for size in plan.sizes],
        _table_note(plan),
    )
    doubt = no_pattern_shown(plan)
    return Group(
        *cautions([SIMULATED] if pilot and pilot.simulated else []),
        plain(basis(plan)),
        *([plain(f"The rule: {pilot.sentence}")] if pilot else []),
        table,
        heading("Not for a grant" if doubt else "For a grant"),
        plain(doubt, "yellow") if doubt else plain(grant_text(plan)),
    )


def _row(size: Power) -> list[str]:
    find, confirm = _cells(size.find, size.find_range), _cells(size.confirm, size.confirm_range)
    return [f"{size.participants:,}", f"{size.errors:,.0f}", *find, *confirm]


def _cells(power: Estimate, reach: tuple[float, float] | None) -> list[str]:
    drawn = bar(power.value, _BAR_WIDTH).ljust(_BAR_WIDTH, "·")
    return [percent(Estimate(power.value, *reach) if reach else power), drawn]


def _table_note(plan: StudyPlan) -> str:
    brackets = f"show the luck of {plan.sizes[0].simulations:,} simulated studies"
    if plan.pilot:
        middle = percent(1 - 2 * RANGE_TAIL)
        brackets = f"span the middle {middle} of the effects that the pilot leaves open"
    return (
        "To find: `mine` calls some rule supported. To confirm: `confirm` calls the one stated "
        f"rule replicated. Brackets {brackets}."
    )


def no_pattern_shown(plan: StudyPlan) -> str | None:
    """Why a pilot can justify no size of study, if it cannot."""
    if (pilot := plan.pilot) is None or pilot.shows_pattern:
        return None
    reasons = [f"its best rule is {pilot.verdict}, not supported"] * (pilot.verdict != "supported")
    if pilot.pattern_probability < CONVINCING:
        chance = percent(pilot.pattern_probability)
        reasons.append(f"the chance of any pattern is {chance}, from even odds beforehand")
    return (
        f"This pilot does not show that there is a pattern: {', and '.join(reasons)}. So it cannot "
        "justify a number of participants. Plan for the smallest effect that you care about: "
        f"ilpmine plan --segments {round(pilot.segments / pilot.participants)} --error-rate "
        f"{pilot.errors / pilot.segments:.2g} --pattern-share SHARE"
    )


def basis(plan: StudyPlan) -> str:
    """What the simulated studies were like."""
    if assumed := plan.assumptions:
        return (
            f"We assumed {assumed.segments:,} coded segments a person, "
            f"{percent(assumed.error_rate)} of them with an error, and a rule that matches "
            f"{percent(assumed.pattern_share)} of the errors and "
            f"{percent(assumed.false_alarm_rate)} of the other segments, and has little to do with "
            "their length or subtask."
        )
    pilot = plan.pilot
    assert pilot is not None
    return (
        f"We resampled a {'simulated ' * pilot.simulated}pilot of {pilot.participants:,} people "
        f"({pilot.segments / pilot.participants:.0f} segments each, "
        f"{percent(pilot.errors / pilot.segments)} with an error). Its best rule matched "
        f"{percent(pilot.matched / pilot.segments)} of the segments, and we shrank its odds "
        f"ratio from {pilot.odds_ratio_found:.1f} to {pilot.odds_ratio_planned:.1f} "
        "to allow for its having been selected."
    )


def grant_text(plan: StudyPlan) -> str:
    """The assumptions, the method, and the smallest size that is enough for each aim."""
    if doubt := no_pattern_shown(plan):
        return doubt
    to_find, to_confirm = (_enough(plan.sizes, aim) for aim in ("find", "confirm"))
    text = (
        f"{basis(plan)} In {plan.sizes[0].simulations:,} simulated studies of each size, analysed "
        f"with ilpmine's conditional permutation tests at a family-wise level of {ALPHA}, "
        f"{_gave(to_find, to_find.find)} to find a rule in a search of the whole vocabulary, and "
        f"{_gave(to_confirm, to_confirm.confirm)} to confirm one prespecified rule."
    )
    if not (to_find.find_range and to_confirm.confirm_range):
        return text
    return (
        f"{text} This assumes that the pattern is real. At the {100 * RANGE_TAIL:.0f}th percentile "
        "of the effects that the pilot leaves open, the powers are "
        f"{_amount(to_find.find_range[0])} and {_amount(to_confirm.confirm_range[0])}."
    )


def _enough(sizes: list[Power], aim: str) -> Power:
    return next((each for each in sizes if getattr(each, aim).value >= WANTED), sizes[-1])


def _gave(size: Power, power: Estimate) -> str:
    only = "only " * (power.value < WANTED)
    return f"{size.participants:,} participants gave {only}{_amount(power.value)} power"


def _amount(power: float) -> str:
    return "over 99%" if power > 0.99 else percent(power)


def power_chart(plan: StudyPlan) -> Chart:
    """Both powers against the number of participants."""
    people = [size.participants for size in plan.sizes]
    marks: list[Mark] = [Guide("y", 100 * WANTED, colour=MUTED, label=percent(WANTED))]
    for aim, paint in (("confirm", ORANGE), ("find", BLUE)):
        power = [100 * getattr(size, aim).value for size in plan.sizes]
        marks.append(Line(people, power, 2, dots=True, colour=paint, label=f"to {aim} the rule"))
        if plan.pilot:
            weak = [100 * getattr(size, f"{aim}_range")[0] for size in plan.sizes]
            label = f"to {aim} it, at the weak end of the range"
            marks.append(Line(people, weak, 1, dots=True, dashed=True, colour=paint, label=label))
    ranges = (0, 1.05 * people[-1]), (0, 103)
    title = "Power, if there is a pattern" if plan.pilot else "Power"
    title += ", which this pilot does not show" * bool(no_pattern_shown(plan))
    return Chart(title, marks, "Participants", "% of studies", *ranges, height_px=260)
