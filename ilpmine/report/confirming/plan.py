"""A study plan as a table, curves and words."""

from rich.console import Group, RenderableType

from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.plan.power import Power, StudyPlan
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
    columns = [">People", ">Errors", ">To find", "", ">To confirm", ""]
    rows = [
        [f"{size.participants:,}", f"{size.errors:,.0f}"]
        + [cell for each in (size.find, size.confirm) for cell in (percent(each), _bar(each.value))]
        for size in plan.sizes
    ]
    note = (
        "To find: `mine` calls some rule supported. To confirm: `confirm` calls the one stated "
        f"rule replicated. Brackets show the luck of {plan.sizes[0].simulations:,} simulated "
        "studies."
    )
    return Group(
        *cautions(_doubts(plan)),
        plain(basis(plan)),
        *([plain(f"The rule: {plan.pilot.sentence}")] if plan.pilot else []),
        TextTable("Power", columns, rows, note),
        heading("For a grant"),
        plain(grant_text(plan)),
    )


def _bar(share: float) -> str:
    return bar(share, _BAR_WIDTH).ljust(_BAR_WIDTH, "·")


def _doubts(plan: StudyPlan) -> list[str]:
    if (pilot := plan.pilot) is None:
        return []
    unsupported = (
        f"The pilot's best rule is {pilot.verdict}, so its effect may be nothing. Also plan for "
        "the smallest effect that you care about, without the pilot."
    )
    return [SIMULATED] * pilot.simulated + [unsupported] * (pilot.verdict != "supported")


def basis(plan: StudyPlan) -> str:
    """What the simulated studies were like."""
    if assumed := plan.assumptions:
        return (
            f"We assumed {assumed.segments:,} coded segments a person, "
            f"{percent(assumed.error_rate)} of them with an error, and a rule that matches "
            f"{percent(assumed.pattern_share)} of the errors and "
            f"{percent(assumed.false_alarm_rate)} of the other segments."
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
    finding = _enough(plan.sizes, "find", "find a rule in a search of the whole vocabulary")
    confirming = _enough(plan.sizes, "confirm", "confirm one prespecified rule")
    return (
        f"{basis(plan)} In {plan.sizes[0].simulations:,} simulated studies of each size, analysed "
        f"with ilpmine's conditional permutation tests at a family-wise level of {ALPHA}, "
        f"{finding}, and {confirming}."
    )


def _enough(sizes: list[Power], aim: str, words: str) -> str:
    size = next((each for each in sizes if getattr(each, aim).value >= WANTED), sizes[-1])
    power = getattr(size, aim).value
    amount = "over 99%" if power > 0.99 else f"{'only ' * (power < WANTED)}{percent(power)}"
    return f"{size.participants:,} participants gave {amount} power to {words}"


def power_chart(plan: StudyPlan) -> Chart:
    """Both powers against the number of participants."""
    people = [size.participants for size in plan.sizes]
    marks: list[Mark] = [Guide("y", 100 * WANTED, colour=MUTED, label=percent(WANTED))]
    for aim, paint in (("confirm", ORANGE), ("find", BLUE)):
        power = [100 * getattr(size, aim).value for size in plan.sizes]
        marks.append(Line(people, power, 2, dots=True, colour=paint, label=f"to {aim} the rule"))
    ranges = (0, 1.05 * people[-1]), (0, 103)
    return Chart("Power", marks, "Participants", "% of studies", *ranges, height_px=260)
