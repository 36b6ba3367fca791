"""What reading a study turns up besides its data."""

from ilpmine.io.problems import Problems, readable
from ilpmine.io.study.records import Exclusion


class Findings(Problems):
    """Problems that stop the work, warnings that do not, and a count of what was left out."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: list[str] = []
        self._left_out: dict[tuple[str, str], tuple[int, float]] = {}

    def warn(self, text: str) -> None:
        """Note something that the user should know."""
        if readable(text) not in self.warnings:
            self.warnings.append(readable(text))

    def leave_out(self, what: str, why: str, count: int, seconds: float = 0.0) -> None:
        """Add to the count of things left out for one reason."""
        if count:
            before = self._left_out.get((what, why), (0, 0.0))
            self._left_out[what, why] = (before[0] + int(count), before[1] + float(seconds))

    def exclusions(self) -> list[Exclusion]:
        """Return the totals."""
        return [Exclusion(*key, n, round(s, 3)) for key, (n, s) in self._left_out.items()]

    def include(self, other: "Findings") -> None:
        """Take over what another part of the reading found."""
        self.add(*other.found)
        self.warnings.extend(other.warnings)
        for key, amount in other._left_out.items():
            self.leave_out(*key, *amount)
