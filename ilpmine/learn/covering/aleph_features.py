"""What becomes of the settings and commands of Aleph that the covering search has no use for."""

# These govern Aleph's printing, caching or effort, or a feature that another setting switches on.
# They say nothing of which clauses are acceptable.
_WITHOUT_EFFECT = """
    cache_clauselength caching check_good check_redundant check_useless classes
    clauselength_distribution clauses confidence dependent explore good goodfile lazy_negs
    lazy_on_contradiction lazy_on_cost lookahead max_abducibles mingain mode_overlap_threshold moves
    openlist optimise_clauses permute_bottom portray_examples portray_hypothesis portray_literals
    portray_search print prooftime prune_tree record recordfile recursion refineop resample
    rls_type rulefile scs_percentile scs_prob scs_sample searchstrat skolemvars stage store_bottom
    subsample subsamplesize temperature threads tries typeoverlap uniform_sample verbose verbosity
    version walk
"""
WITHOUT_EFFECT = frozenset(_WITHOUT_EFFECT.split())

# By setting: the feature that it switches on, and the values that leave it off.
ONLY_AS: dict[str, tuple[str, tuple[str, ...]]] = {
    "abduce": ("abduction", ("false",)),
    "best": ("resuming a search", ("",)),
    "interactive": ("interactive learning", ("false",)),
    "max_features": ("feature construction", ("inf",)),
    "nreduce_bottom": ("reducing the bottom clause", ("false",)),
    "proof_strategy": ("a prover of your own", ("restricted_sld", "sld")),
    "search": ("that kind of search", ("bf", "df", "heuristic", "ibs", "id", "ils", "posonly")),
    "tree_type": ("learning trees", ("",)),
    "updateback": ("keeping rules from the background", ("true",)),
}

# By directive, or by the name given as a strategy.
REFUSED = {
    "abducible": "abduction",
    "addgcws": "closed-world specialisation",
    "induce_clauses": "interactive learning",
    "induce_constraints": "learning constraints",
    "induce_features": "feature construction",
    "induce_incremental": "interactive learning",
    "induce_modes": "learning modes",
    "induce_theory": "a search among whole theories",
    "induce_tree": "learning trees",
    "model": "learning trees",
    "rdhyp": "interactive learning",
    "read_all": "a script that loads a problem (name the problem itself)",
    "sphyp": "closed-world specialisation",
}
