"""Who is compared on what: the outcome and the covariates that a user names, from their cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed, quoted, suggestion
from ilpmine.evidence.people.variables import Covariate, PersonOutcome
from ilpmine.io.study.people import PEOPLE_FILE, person_columns, typed_column
from ilpmine.io.study.records import Exclusion, Study
from ilpmine.io.tables.headers import key_of, parse_header

FEWEST_PEOPLE = 6
FEWEST_IN_A_GROUP = 3
MOST_GROUPS = 10
_REFERENCES = ("control", "healthy", "hc", "cn", "nc", "normal", "none", "no", "false", "placebo")


@dataclass(frozen=True, eq=False)
class Question:
    """`people` has a row for each person compared, by id, with all that is constant within them.

    `outcome_name` and the covariates' names are among its columns.
    """

    people: pd.DataFrame
    outcome_name: str
    outcome: PersonOutcome
    covariates: list[Covariate]
    left_out: list[Exclusion]
    warnings: list[str]


def pose_question(
    study: Study, outcome: str, adjust: Sequence[str], reference: str | None = None
) -> Question:
    """Read the named columns. Anyone who lacks one, or any tracking, is left out by name."""
    cells = person_columns(study.segments)
    names = list(dict.fromkeys(_column(name, cells, study) for name in [outcome, *adjust]))
    if any(_column(name, cells, study) == names[0] for name in adjust):
        raise InputError(f"{quoted(names[0])} is the outcome, so it cannot be adjusted for.")
    people = pd.DataFrame({name: typed_column(cells[name], name in names) for name in cells})
    lacking = {f"no value of {name}": people[name].isna().to_numpy() for name in names}
    tracked = study.segments["participant"][study.tracked]
    lacking["no tracked segment"] = ~people.index.isin(tracked)
    kept, left_out, warnings = np.ones(len(people), dtype=bool), [], []
    for why, lacks in lacking.items():
        if (lost := kept & lacks).any():
            left_out.append(Exclusion("participants", why, int(lost.sum())))
            warnings.append(f"Left out, with {why}: {listed(people.index[lost], 30)}.")
            kept &= ~lost
    people = people[kept]
    if len(people) < FEWEST_PEOPLE:
        have = f"{counted(len(people), 'participant')} can be compared"
        raise InputError(" ".join([f"Only {have}, and it takes {FEWEST_PEOPLE}.", *warnings]))
    compared = read_outcome(people[names[0]], reference)
    if compared.groups:
        people[names[0]] = np.array(compared.groups)[compared.values.astype(int)]
    covariates = [_stated_covariate(people[name]) for name in names[1:]]
    return Question(people, names[0], compared, covariates, left_out, warnings)


def _column(name: str, cells: pd.DataFrame, study: Study) -> str:
    """The column that a name stands for, in any letter case and with or without its unit."""
    columns, key = [str(column) for column in study.segments], key_of(name)
    found = (
        [column for column in columns if column == name]
        or [column for column in columns if key_of(column) == key]
        or [column for column in columns if parse_header(column).bare == key]
    )
    if len(found) > 1:
        raise InputError(f"The columns {listed(found)} could each be {quoted(name)}. Name one.")
    if found and found[0] in cells:
        return found[0]
    if found:
        kinds = study.segments.groupby("participant", sort=False)[found[0]].nunique()
        cause = f"differs within {listed(kinds.index[kinds > 1], 3)}" if kinds.max() > 1 else ""
        raise InputError(
            f"The column {quoted(found[0])} {cause or 'holds nothing to compare people on'}. "
            f"`compare` needs one value a person: give it in {PEOPLE_FILE}.csv."
        )
    doubts = [text for text in study.warnings if PEOPLE_FILE in text.casefold()]
    known = f"People have {listed(cells.columns)}.{suggestion(name, cells.columns)}"
    remedy = f"Add {PEOPLE_FILE}.csv to the study, with the columns participant and {name}."
    advice = known if len(cells.columns) else remedy
    raise InputError(" ".join([f"There is no column {quoted(name)}.", advice, *doubts[:2]]))


def read_outcome(column: pd.Series, reference: str | None = None) -> PersonOutcome:
    """Words, or two numbers, are groups. So is a column called group, or one with a `reference`."""
    name, distinct = quoted(column.name), column.nunique()
    if distinct < 2:
        raise InputError(f"Everyone has the same {name}, so there is nothing to compare.")
    is_number = column.dtype.kind == "f"
    is_coded = reference is not None or key_of(str(column.name)) in ("group", "diagnosis")
    if is_number and distinct > 2 and not is_coded:
        return PersonOutcome(column.to_numpy())
    labels = column.map("{:g}".format) if is_number else column
    sizes = labels.value_counts()
    if distinct > MOST_GROUPS:
        raise InputError(
            f"{name} has {distinct} different values, such as {listed(sizes.index, 3)}. "
            f"Give a number, or at most {MOST_GROUPS} groups."
        )
    if len(small := sizes.index[sizes < FEWEST_IN_A_GROUP]):
        raise InputError(
            f"In {name}, fewer than {FEWEST_IN_A_GROUP} people are {listed(small)}: "
            f"{listed(labels.index[labels.isin(small)])}. Correct the spelling, join them to "
            "another group, or empty their cells to leave them out."
        )
    groups = _in_order(sorted(sizes.index, key=str.casefold), reference, name)
    return PersonOutcome(pd.Index(groups).get_indexer(labels).astype(float), groups)


def _in_order(groups: list[str], reference: str | None, name: str) -> list[str]:
    """The reference first: the one asked for, or else one that sounds like controls."""
    if reference is None:
        first = [g for g in groups if {*g.casefold().removesuffix("s").split()} & {*_REFERENCES}]
    elif not (first := [group for group in groups if group.casefold() == reference.casefold()]):
        raise InputError(f"{name} has no group {quoted(reference)}, only {listed(groups)}.")
    return list(dict.fromkeys([*first[:1], *groups]))


def _stated_covariate(column: pd.Series) -> Covariate:
    if column.dtype.kind != "f" and column.nunique() > len(column) / 2:
        raise InputError(
            f"{quoted(column.name)} has {column.nunique()} different values among {len(column)} "
            "people, which are too many to allow for. Give a number, or a few categories."
        )
    return as_covariate(column)


def is_descriptive(column: pd.Series) -> bool:
    """Whether a column describes people, by a number or a few categories, and names none."""
    kinds = column.nunique()
    is_few = kinds <= min(MOST_GROUPS, column.count() / 2)
    return kinds > 1 and column.count() >= FEWEST_PEOPLE and (column.dtype.kind == "f" or is_few)


def as_covariate(column: pd.Series) -> Covariate:
    """A number as it is, or one column of 1 and 0 for each category but the first."""
    name = str(column.name)
    if column.dtype.kind == "f":
        return Covariate(name, {name: column.to_numpy()})
    levels = sorted(column.unique())[1:]
    return Covariate(name, {f"{name}={each}": (column == each).to_numpy(float) for each in levels})
