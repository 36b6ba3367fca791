"""What a comparison shows, in one plain sentence."""

from ilpmine.core.prose import in_a_row
from ilpmine.mining.compare.result import (
    Balance,
    ComparedRule,
    ComparisonAssessment,
    ComparisonSettings,
)


def link(settings: ComparisonSettings) -> str:
    """What a rate does if a rule is a finding."""
    return "differs between the groups" if settings.groups else f"goes with {settings.outcome}"


def not_told_apart(assessment: ComparisonAssessment, settings: ComparisonSettings) -> str:
    """Say what the outcome coincides with."""
    subject = "the groups" if settings.groups else settings.outcome
    subject = subject if assessment.comparable is False else "some of the groups"
    return f"{subject} cannot be told apart from {in_a_row(assessment.coincides_with)}"


def summary(
    rules: list[ComparedRule],
    assessment: ComparisonAssessment,
    settings: ComparisonSettings,
    covariates: list[Balance],
) -> str:
    """The opening sentence of every view."""
    verdicts = [rule.verdict for rule in rules]
    if supported := verdicts.count("supported"):
        subject = "One rule is" if supported == 1 else f"{supported} rules are"
        recorded = any(each.columns for each in covariates if each.kind == "recording")
        causes = ["chance", *settings.adjust, *["the recordings"] * recorded]
        return (
            f"{subject} supported: how often {'it' if supported == 1 else 'each'} occurs "
            f"{link(settings)} more than {in_a_row(causes)} explain{'s' * (len(causes) == 1)}."
        )
    if not settings.permutations:
        return "No rule was tested, since permutations were off, so none is a finding."
    if assessment.coincides_with and not assessment.comparable:
        return f"No rule can be supported: {not_told_apart(assessment, settings)}."
    if associated := [rule for rule in rules if rule.verdict == "associated"]:
        causes = list(dict.fromkeys(name for rule in associated for name in rule.explained_by))
        return (
            f"No rule is supported: movement {link(settings)}, but "
            f"{in_a_row(causes, 'or') or 'what was allowed for'} may explain that."
        )
    if reason := assessment.too_small_reason:
        return f"No rule is supported, but the study is too small to tell: {reason}"
    if settings.stated:
        return f"No stated rule is supported: no rate {link(settings)} more than chance explains."
    return "No rule is supported: the same search finds rules as strong in shuffled people."
