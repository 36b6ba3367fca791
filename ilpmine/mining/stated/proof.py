"""Prove stated rules on a study. No label is looked at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.core.types import Bools, Ints
from ilpmine.io.study.records import Study
from ilpmine.io.tables.headers import key_of
from ilpmine.logic.clauses import Clause
from ilpmine.logic.modes import INPUT
from ilpmine.logic.problem import Source
from ilpmine.logic.terms import Var, term_text
from ilpmine.mining import proving
from ilpmine.mining.consistency import stored_clause
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.miner import Miner, open_miner
from ilpmine.mining.preparation import PreparedStudy, prepare_with
from ilpmine.mining.provenance import versions
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Rule
from ilpmine.mining.stated import clauses as stated
from ilpmine.mining.stated.hypotheses import Hypotheses
from ilpmine.mining.stated.sentences import read_back, stated_facts
from ilpmine.mining.transfer import lacking_columns, prepare_for, why_not_on
from ilpmine.mining.units import typical_spread
from ilpmine.mining.vocabulary import USERS_FILE, Vocabulary
from ilpmine.mining.vocabulary.family import Role
from ilpmine.mining.vocabulary.own_predicates import collisions
from ilpmine.mining.vocabulary.roles import own_roles
from ilpmine.rules.facts import bundled_source


@dataclass(frozen=True, eq=False)
class ProvedRules:
    """Stated rules on a study.

    Attributes:
        rules: In the order stated. Mined ones keep their own study's counts and evidence.
        hits: (segments, rules) over the whole study; false in untracked segments.
        context_hits: Likewise for each part of a rule that is about context alone.
        contexts: Likewise for every single condition about context.
        untestable: By id, why a rule cannot be tested here. It has no hits.
    """

    prepared: PreparedStudy
    bins: FittedBins
    rules: list[Rule]
    hits: Bools
    context_hits: Bools
    contexts: Bools
    matches: pd.DataFrame
    untestable: dict[int, str]
    doubts: list[str]
    versions: dict[str, str]


def prove_hypotheses(
    hypotheses: Hypotheses,
    study: Study,
    subtask_names: Mapping[str, str] | None = None,
    trust: bool = False,
    jobs: int | None = None,
) -> ProvedRules:
    """`subtask_names` gives this study's name for each subtask that the rules call otherwise."""
    saved, written = hypotheses.rule_set, hypotheses.written
    prepared, doubts = _prepare(hypotheses, study, trust, jobs)
    rows = np.flatnonzero(prepared.study.tracked)
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        if written is None:
            miner.load(saved.bins, rows)  # type: ignore[union-attr]
            rules = list(hypotheses.mined)
            clauses = {rule.id: stored_clause(rule, prepared.measured.recipe) for rule in rules}
        else:
            signal = _load_for_written(miner, hypotheses, study, rows, doubts)
            clauses = dict(enumerate(stated.read_clauses(miner, written), 1))
        clauses, untestable = _on_subtasks(clauses, study, subtask_names or {}, hypotheses)
        if written is not None:
            rules = [_described(miner, *each, signal) for each in clauses.items()]
        if saved is not None:
            untestable |= why_not_on(study, prepared.measured.recipe, clauses)
            doubts += lacking_columns(saved, clauses.values(), study)
        context = _context_parts(miner, written, clauses, untestable)
        found = np.zeros((len(study.segments), len(clauses) + len(context)), dtype=bool)
        found[rows] = miner.hits([*clauses.values(), *context], rows)
        hits = found[:, : len(clauses)] & [rule_id not in untestable for rule_id in clauses]
        matches = proving.match_table(miner, clauses, hits[rows], rows)
        return ProvedRules(
            prepared,
            miner.loaded.bins,
            rules,
            hits,
            found[:, len(clauses) :],
            _contexts(miner),
            matches,
            untestable,
            doubts,
            versions(miner.problem),
        )


def _prepare(
    hypotheses: Hypotheses, study: Study, trust: bool, jobs: int | None
) -> tuple[PreparedStudy, list[str]]:
    saved, written = hypotheses.rule_set, hypotheses.written
    if saved is None:
        recipe = Recipe.for_study(study, hypotheses.preset)
        return prepare_with(study, recipe, _with_text(study, recipe, written, trust), jobs), []
    if written is None:
        vocabulary = Vocabulary.saved(saved.background, trust, study.settings.search.time_limit)
    else:
        theirs = replace(study, background=saved.background.get(USERS_FILE))
        vocabulary = _with_text(theirs, saved.settings.recipe, written, trust)
    return prepare_for(saved, study, vocabulary, jobs)


def _with_text(study: Study, recipe: Recipe, text: Source | None, trust: bool) -> Vocabulary:
    vocabulary = Vocabulary.for_study(study, recipe, trust)
    files = ["stated.pl"] + ["main_signal.pl"] * (len(recipe.signals) > 1)
    sources = [*vocabulary.sources, *map(bundled_source, files), *filter(None, [text])]
    if len({source.name for source in sources}) < len(sources):
        raise InputError(f"{sources[-1].name} is the name of a part of the background. Rename it.")
    return replace(vocabulary, sources=sources, without=())


def _load_for_written(
    miner: Miner, hypotheses: Hypotheses, study: Study, rows: Ints, doubts: list[str]
) -> str:
    """Load every fact and word that a written rule can use, and return the main signal."""
    recipe, saved = miner.measured.recipe, hypotheses.rule_set
    if clashes := collisions(miner.problem, miner.vocabulary.texts, [*miner.vocabulary.texts][-1]):
        raise InputError(*clashes)
    bins = miner.fit_bins(rows, study.settings.signal.tolerance)
    miner.load(
        replace(saved.bins, families=bins.families | saved.bins.families) if saved else bins, rows
    )
    miner.add_raw_facts()
    proving.add_wording(miner)
    spread = typical_spread(miner.measured, rows)
    signal = max(recipe.hands, key=lambda hand: np.nan_to_num(spread[hand]))
    miner.problem.set_facts(stated_facts(recipe, signal))
    if len(recipe.hands) > 1:
        doubts.append(f"A rule that names no hand is about the {signal} one, which moves more.")
    return signal


def _described(miner: Miner, rule_id: int, clause: Clause, main_signal: str) -> Rule:
    nobody = dict.fromkeys(("true_positives", "false_positives", "matched", "participants"), 0)
    words = read_back(miner.problem, clause, main_signal)
    return proving.describe(miner, rule_id, clause, nobody, words)


def _on_subtasks(
    clauses: dict[int, Clause], study: Study, given: Mapping[str, str], hypotheses: Hypotheses
) -> tuple[dict[int, Clause], dict[int, str]]:
    """Give subtasks this study's names. Case, spaces and punctuation need no mapping."""
    here = study.segments["subtask"].unique().tolist()
    named = {name for clause in clauses.values() for name in stated.named_subtasks(clause)}
    for theirs, ours in given.items():
        if theirs not in named:
            raise InputError(
                f"No rule names a subtask {quoted(theirs)}, only {listed(sorted(named))}."
            )
        if ours not in here:
            raise InputError(f"This study has no subtask {quoted(ours)}.{_choices(ours, here)}")
    alike = {key_of(name): name for name in here}
    names = {n: given.get(n, n if n in here else alike.get(key_of(n), n)) for n in named}
    renamed, absent = {}, {}
    for rule_id, clause in clauses.items():
        body = tuple(stated.with_subtasks(literal, names) for literal in clause.body)
        renamed[rule_id] = Clause.of(clause.head, body)
        if missing := [
            name for name in stated.named_subtasks(renamed[rule_id]) if name not in here
        ]:
            absent[rule_id] = (
                f"It names the subtask {quoted(missing[0])}, which this study lacks. If that has "
                f"another name here, give --map {missing[0]}=NAME."
            )
            if hypotheses.is_complete:
                raise InputError(f"Rule {rule_id}: {absent[rule_id]}{_choices(missing[0], here)}")
    return renamed, absent


def _choices(name: str, subtasks: list[str]) -> str:
    return f"{suggestion(name, subtasks)} Its subtasks are {listed(subtasks, 30)}."


def _roles(miner: Miner, written: Source | None) -> dict[str, Role]:
    """Also of the predicates that have no mode, which written rules may call."""
    vocabulary, texts = miner.vocabulary, miner.vocabulary.texts
    if written is None:
        return vocabulary.roles(miner.problem)
    texts[written.name] += "\n" + texts.get(USERS_FILE, "")
    by_file = {family.file: family.role for family in vocabulary.families}
    return own_roles(miner.problem, texts, written.name, by_file)


def _context_parts(
    miner: Miner, written: Source | None, clauses: dict[int, Clause], untestable: dict[int, str]
) -> list[Clause]:
    """What the rules say of context alone, which a test must allow for. Note rules of no more."""
    roles, found = _roles(miner, written), []
    for rule_id, clause in clauses.items():
        context = [
            literal
            for part in clause.parts
            if {roles.get(goal.name, "context") for goal in stated.goals(part)} == {"context"}
            for literal in part
        ]
        if len(context) == len(clause.body):
            untestable[rule_id] = "It is about context alone, which the test itself allows for."
        elif context:
            found.append(Clause.of(clause.head, tuple(context)))
    return found


def _contexts(miner: Miner) -> Bools:
    """(segments, conditions) for each predicate about context, and each of its constants."""
    roles, row_of = miner.vocabulary.roles(miner.problem), pd.Index(miner.measured.names)
    found = [np.zeros((len(row_of), 0), dtype=bool)]
    for mode in miner.problem.body_modes:
        if roles.get(mode.name) == "context" and len(mode.positions(INPUT)) == 1:
            names = ["S" if slot.kind == INPUT else f"C{k}" for k, slot in enumerate(mode.slots)]
            goal = term_text(mode.fill([Var(name) for name in names]))
            answers = miner.problem.query(f"current_subtask(S, _), {goal}")
            rows = row_of.get_indexer([each.pop("S") for each in answers])
            column, conditions = pd.factorize(np.array([str(each) for each in answers]))
            found.append(np.zeros((len(row_of), len(conditions)), dtype=bool))
            found[-1][rows, column] = True
    return np.hstack(found)
