"""What asking a model can come to."""

from dataclasses import dataclass, field

from tokeneconomizer.base.outcomes import FAILURES


class ModelFailure(Exception):
    """One of outcomes.FAILURES. `detail` holds no text of a prompt or of a reply."""

    def __init__(self, name: str, detail: str = "", *, status: int | None = None) -> None:
        super().__init__(f"{FAILURES[name]}{f' ({detail})' if detail else ''}")
        self.name = name
        self.detail = detail
        self.status = status


@dataclass
class Attempt:
    """One model's turn, or with no model, the look at the server before it."""

    model: str = ""
    failure: ModelFailure | None = None
    draft: str | None = None
    tokens: int | None = 0  # None is unknown: the model ran, and the server did not say
    seconds: float = 0.0
    hit_deadline: bool = False

    def to_json(self) -> dict[str, object]:
        """Without the draft, so that it may go into the ledger."""
        return {
            "model": self.model or None,
            "failure": self.failure.name if self.failure else None,
            "tokens": self.tokens,
            "seconds": round(self.seconds, 3),
            "hit_deadline": self.hit_deadline,
        }


@dataclass
class Reply:
    attempts: list[Attempt] = field(default_factory=list)
    place: str = "locally"  # where the answer was made

    @property
    def decisive(self) -> Attempt:
        """The attempt that names the outcome: the last in which a model ran, else the first."""
        ran = [attempt for attempt in self.attempts if attempt.tokens != 0 or attempt.draft]
        return ran[-1] if ran else self.attempts[0]

    @property
    def failure(self) -> ModelFailure | None:
        return self.decisive.failure

    @property
    def text(self) -> str | None:
        """The answer, if there is one that may be used."""
        return None if self.failure else self.decisive.draft

    @property
    def tokens(self) -> int | None:
        """Of all attempts, failed ones too; unknown if any attempt's are."""
        counts = [attempt.tokens for attempt in self.attempts]
        return None if None in counts else sum(filter(None, counts))
