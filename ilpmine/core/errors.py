"""The two kinds of failure that ilpmine reports."""


class InputError(Exception):
    """Something that the user can fix. Each problem names its place, cause and remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


class InternalError(Exception):
    """Two parts of ilpmine disagree, so no result can be trusted."""
