"""Holding a stored evaluation against the one that was computed again."""

import math
from dataclasses import dataclass, field

from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.reporting.text import percent
from reasoning_bench.store.evaluation import Evaluation, unpack

# Another processor rounds in another way, which can tip a near tie. So a network's score may be
# off by this share, or by one problem of a split that is small.
ROUNDING = 0.002
SAME = 1e-6  # scores are stored to this precision


@dataclass
class Mismatches:
    """The numbers of one split that did not come out as they are stored, in words."""

    large: list[str] = field(default_factory=list)
    small: list[str] = field(default_factory=list)

    def add(self, text: str, size: float, allowed: float) -> None:
        """Note a mismatch of some size, unless it has none."""
        if size > allowed + SAME:
            self.large.append(text)
        elif size > SAME:
            self.small.append(text)

    def compare(self, name: str, stored: float | None, found: float | None, allowed: float) -> None:
        """Compare two scores, if one is stored. Earlier releases stored fewer."""
        if stored is None:
            return
        size = math.inf if found is None else abs(stored - found)
        text = f"{name} is stored as {percent(stored, 2)}, and comes out as {percent(found, 2)}"
        self.add(text, size, allowed)


def mismatches(stored: Evaluation, found: Evaluation, of_a_network: bool) -> Mismatches:
    """Compare every stored number. Only those that a network computed may be off by rounding."""
    result = Mismatches()
    if stored.problems != found.problems:
        result.large.append(
            f"{stored.problems:,} problems are stored, and it has {found.problems:,}"
        )
        return result
    for name in ("sizes", "metric"):
        was = getattr(stored, name)
        now = getattr(found, name)
        if was not in (None, now):
            result.large.append(f"{name} is stored as {was}, and comes out as {now}")
    result.compare("baseline", stored.baseline, found.baseline, 0)

    allowed = max(ROUNDING, 1 / found.problems) if of_a_network else 0
    result.compare("accuracy", stored.accuracy, found.accuracy, allowed)
    result.compare("exact", stored.exact, found.exact, allowed)
    for name, score in stored.outputs.items():
        if name != UNNAMED or stored.metric:  # otherwise it is the accuracy
            result.compare(f"the output {name!r}", score, found.outputs.get(name), allowed)
    for name, score in stored.traces.items():
        result.compare(f"the trace's {name!r}", score, found.traces.get(name), allowed)

    # Intervals rest on each problem's outcome, and those can differ where their mean does not.
    if not result.large:
        share = _share_of_other_outcomes(stored, found)
        result.add(
            f"the problems' outcomes differ by {percent(share, 2)} in all", share, 2 * allowed
        )
    return result


def _share_of_other_outcomes(stored: Evaluation, found: Evaluation) -> float:
    """Find the largest mean distance between the problems' stored outcomes and their new ones."""
    shares = [0.0]
    pairs = [(outcomes, found.outcomes.get(name)) for name, outcomes in stored.outcomes.items()]
    for was, now in (*pairs, (stored.judged, found.judged)):
        if was is not None and now is not None:
            shares.append(abs(was.fractions() - now.fractions()).mean())
    if stored.solved is not None and found.solved is not None:
        shares.append((unpack(stored.solved) != unpack(found.solved)).mean())
    return float(max(shares))
