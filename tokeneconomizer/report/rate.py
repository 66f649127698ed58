"""The one rate: always with its n, and no figure from too small a sample."""

from dataclasses import dataclass

MIN_SAMPLE = 50
TOO_FEW = "too few to tell"


@dataclass(frozen=True)
class Rate:
    """`part` of `whole`. For a share of bytes or tokens, `n` is the number of observations."""

    part: float
    whole: float
    n: int | None = None

    @property
    def sample(self) -> int:
        return int(self.whole) if self.n is None else self.n

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.sample >= MIN_SAMPLE and self.whole else None

    def __str__(self) -> str:
        shown = TOO_FEW if self.value is None else f"{self.value:.1%}"
        return f"{shown} (n={self.sample:,})"

    def to_json(self) -> dict[str, object]:
        rate = TOO_FEW if self.value is None else round(self.value, 6)
        return {"part": self.part, "whole": self.whole, "n": self.sample, "rate": rate}
