"""Asking the local models for an answer that a person will read in place of Claude's."""

from tokeneconomizer.local import grounding
from tokeneconomizer.local.models import chain
from tokeneconomizer.local.models.results import Reply
from tokeneconomizer.settings.sections import Routing

INSTRUCTIONS = (
    "You answer a programmer's quick question, briefly and in the question's language, as plain "
    "text for a terminal. You cannot see their project, files or earlier messages, and you cannot "
    "run anything. If the question depends on those, or you are not sure of the answer, reply "
    f"with exactly {grounding.ABSTAIN}."
)


def answer(
    prompt: str, deadline: float, chosen: Routing | None = None, *, back_off: bool = True
) -> Reply:
    return chain.ask(
        prompt,
        INSTRUCTIONS,
        deadline,
        check=lambda draft: grounding.failure(prompt, draft),
        chosen=chosen,
        back_off=back_off,
    )
