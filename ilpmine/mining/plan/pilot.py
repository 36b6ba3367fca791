"""A pilot study as a population, with its best rule's effect shrunk to what would hold up."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.answerable import why_unanswerable
from ilpmine.evidence.assessment import TEST_VERSION
from ilpmine.evidence.columns import further_columns
from ilpmine.evidence.design import Design
from ilpmine.evidence.null import Null
from ilpmine.evidence.selection import Selection
from ilpmine.learn.complete.search import RuleSpace, complete_search
from ilpmine.logic.problem import Source, load_problem
from ilpmine.mining.plan.population import Population
from ilpmine.mining.plan.shrinkage import ErrorModel
from ilpmine.mining.result import Mined
from ilpmine.mining.vocabulary import Vocabulary
from ilpmine.rules.facts import example_names

_FACTS = "aleph/facts.pl"
# One search of noise in twenty has a supported rule. Few of those make a pattern this probable.
CONVINCING = 0.9


@dataclass(frozen=True)
class Pilot:
    """What a plan takes from a pilot. Both odds ratios allow for the person and circumstances.

    `pattern_probability` is that of some rule going with errors, from even odds beforehand.
    `shows_pattern` says that this is high and the first rule supported.
    """

    participants: int
    segments: int
    errors: int
    sentence: str
    verdict: str
    matched: int
    odds_ratio_found: float
    odds_ratio_planned: float
    simulated: bool
    pattern_probability: float
    shows_pattern: bool


def pilot_population(result: Mined, largest: int, trust: bool) -> tuple[Population, Pilot]:
    """Describe a population like the pilot's, for studies of up to `largest` people."""
    if result.assessment.test_version < TEST_VERSION:
        raise InputError(
            "This pilot was mined with an older test. Mine it again, and plan from that."
        )
    rows = np.flatnonzero(result.segments["used"])
    labels = result.segments["micro_error"].to_numpy()[rows] == 1
    design = _design(result).take(rows)
    n_people = int(design.person.max()) + 1
    if reason := why_unanswerable(design, labels):
        raise InputError(f"This result cannot serve as a pilot: {reason}")
    if not result.rules or n_people < 3 or _FACTS not in result.aleph_files:
        raise InputError(
            f"A pilot needs three people, a rule and its {_FACTS}. Plan without one, and give "
            "--segments and --error-rate."
        )
    with stage("Searching the pilot again"):
        space, context_only = _search(result, rows, n_people / largest, trust)
    rule, matches = result.rules[0], result.matches
    covered = np.isin(rows, matches["segment"][matches["rule"] == rule.id])
    selection = Selection(space, Null.of(design, labels), context_only, space.lengths)
    selection.adjusted  # noqa: B018 - setting up this test takes strong context into its null
    model, fewest = ErrorModel(selection.null), result.settings.min_segments
    tried = ~context_only & (np.diff(space.indptr) >= fewest)
    with stage("Weighing the pilot's rules"), threadpool_limits(1, "blas"):
        pattern, probability = model.explanations(space, space.lengths, tried, covered)
        found, planned = model.odds_ratio(covered), model.odds_ratio(covered, pattern.middle())
    pilot = Pilot(
        *(n_people, len(rows), int(labels.sum()), rule.sentence, rule.verdict, rule.matched),
        *(found, planned, result.study.simulated, probability),
        rule.verdict == "supported" and probability >= CONVINCING,
    )
    return Population.of(design, space, context_only, pattern, fewest), pilot


def _design(result: Mined) -> Design:
    segments = result.segments
    columns, _ = further_columns(segments.loc[:, :"duration"].iloc[:, :-1], None)
    used = {
        name: values for name, values in columns.items() if name in result.assessment.allowed_for
    }
    measures = segments[list(result.settings.recipe.measure_columns)].to_numpy()
    return Design.from_segments(segments, measures=measures, columns=used)


def _search(result: Mined, rows: Ints, share: float, trust: bool) -> tuple[RuleSpace, Bools]:
    """List the pilot's rules, also those too rare for it that a larger study would try."""
    settings, vocabulary = result.settings, Vocabulary.saved(result.background, trust, None)
    with vocabulary.load() as problem:
        modes = "".join(f":- {mode.text}.\n" for mode in problem.modes)
        context = [name for name, role in vocabulary.roles(problem).items() if role == "context"]
    bias = next(source for source in vocabulary.sources if source.name == "bias.pl")
    sources = [
        Source(_FACTS, result.aleph_files[_FACTS], trust),
        Source("modes", modes, trust),
        bias,
    ]
    names = example_names(len(result.segments))
    with load_problem(sources, without=settings.without) as problem:
        space = complete_search(
            problem,
            [names[row] for row in rows],
            result.segments["participant"].to_numpy()[rows],
            min_examples=max(2, round(settings.min_segments * min(share, 1))),
            min_groups=max(2, round(settings.min_participants * min(share, 1))),
        )
    return space, space.uses_only(context)
