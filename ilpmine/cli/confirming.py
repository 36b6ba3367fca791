"""`confirm` and `plan`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import Jobs, JsonFlag, Scheduler, Seed, Trust, emit, named_values, session
from ilpmine.cli.rules_options import Out, Preset, Study, print_result
from ilpmine.core.errors import InputError

app = typer.Typer()


def _share(help_text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="SHARE", help=f"Without a pilot: {help_text}")


@app.command()
def confirm(
    rules: Annotated[
        str,
        typer.Argument(
            metavar="RULES", help="A result folder, rules.json, Prolog file, or `paper`."
        ),
    ],
    study: Study,
    out: Out,
    rule: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", help="Test this mined rule; repeatable. [default: the supported]"
        ),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="THEIRS=OURS,...", help="This study's names for subtasks."),
    ] = None,
    smallest_effect: Annotated[
        float, typer.Option(metavar="ODDS", help="The smallest odds ratio that matters.")
    ] = 2.0,
    preset: Annotated[
        Preset, typer.Option(help="For a Prolog file: `paper` smooths as the paper did.")
    ] = Preset.DEFAULT,
    error_type: Annotated[str | None, typer.Option(help="Test this error_type alone.")] = None,
    permutations: Annotated[int, typer.Option(help="Draws of the test.")] = 999,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Test stated rules on a new cohort."""
    with session(scheduler):
        from ilpmine.api import confirming

        result = confirming.confirm(
            rules,
            study,
            out,
            rule_ids=rule or (),
            subtask_names=_pairs(names or []),
            smallest_effect=smallest_effect,
            preset=preset.value,
            error_type=error_type,
            permutations=permutations,
            seed=seed,
            jobs=jobs,
            trust=trust,
        )
        print_result(result, out, as_json)


@app.command()
def plan(
    pilot: Annotated[
        Path | None, typer.Argument(metavar="[RESULT]", help="A pilot's result folder.")
    ] = None,
    participants: Annotated[
        str, typer.Option(metavar="N,N,...", help="The sizes of study to try.")
    ] = "13,26,52",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the table, figure and sentence.")
    ] = None,
    segments: Annotated[
        int | None, typer.Option(help="Without a pilot: coded segments a person. [default: 16]")
    ] = None,
    error_rate: Annotated[float | None, _share("segments with an error. [default: 0.21]")] = None,
    pattern_share: Annotated[
        float | None, _share("errors that the rule matches. [default: 0.25]")
    ] = None,
    false_alarm_rate: Annotated[
        float | None, _share("other segments that it matches. [default: 0.03]")
    ] = None,
    simulations: Annotated[int, typer.Option(help="Studies of each size.")] = 200,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Estimate the power to find and to confirm a rule."""
    with session(scheduler):
        from ilpmine.api import planning

        result = planning.plan(
            pilot,
            _whole_numbers(participants),
            out,
            segments=segments,
            error_rate=error_rate,
            pattern_share=pattern_share,
            false_alarm_rate=false_alarm_rate,
            simulations=simulations,
            seed=seed,
            jobs=jobs,
            trust=trust,
        )
        emit(as_json, result.to_json, result.view)


def _pairs(options: list[str]) -> dict[str, str]:
    """A comma parts two pairs only where an equals sign follows, so a name may hold one."""
    pairs = [pair for text in options for pair in re.split(r",(?=[^,]*=)", text)]
    return dict(named_values(pairs, "--map", "THEIRS=OURS, as in toast2=start_toaster"))


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(each) for each in text.split(",") if each.strip()]
    except ValueError:
        raise InputError(f"--participants is {text!r}. Write numbers, as in 13,26,52.") from None
