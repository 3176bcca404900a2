"""Several raters' answers for one sample: a soft label, and how well they agree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    samples: int  # Those with two answers or more.
    pairs: float  # How often two answers for one sample are the same.
    alpha: float | None  # Krippendorff's, for nominal data. None if all answers are one class.
    ties: int

    def __str__(self) -> str:
        alpha = "" if self.alpha is None else f" (Krippendorff's alpha {self.alpha:.2f})"
        ties = f" In {self.ties:,} the vote is tied, and the earlier row gives the class." if self.ties else ""
        return (
            f"{self.samples:,} samples have several raters, whose votes are their soft labels. "
            f"Two raters agree on {self.pairs:.1%} of them{alpha}.{ties}"
        )


def shares_of(answers: Sequence[str]) -> dict[str, float]:
    """Led by the commonest answer; of equally common ones, the earliest."""
    return {name: count / len(answers) for name, count in Counter(answers).most_common()}


def agreement_of(answers: Iterable[Sequence[str]]) -> Agreement | None:
    """From each sample's answers. Samples may have different raters, and different numbers of them."""
    rated = [Counter(each) for each in answers if len(each) > 1]
    if not rated:
        return None
    everything = sum(rated, Counter[str]())
    observed = sum(_same_pairs(counts) * counts.total() for counts in rated) / everything.total()
    by_chance = _same_pairs(everything)
    alpha = (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
    ties = sum(list(counts.values()).count(max(counts.values())) > 1 for counts in rated)
    return Agreement(len(rated), observed, alpha, ties)


def _same_pairs(counts: Counter[str]) -> float:
    return sum(count * (count - 1) for count in counts.values()) / (counts.total() * (counts.total() - 1))
