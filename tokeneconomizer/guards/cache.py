"""Whether a prompt is about to write a large context to the cache again, and what to say."""

from __future__ import annotations


class Cold:
    def __init__(self, context_tokens: int, idle_seconds: float) -> None:
        idle, unit = idle_seconds / 60, "min"
        if idle >= 120:
            idle, unit = (idle / 60, "h") if idle < 48 * 60 else (idle / 1440, "days")
        self._expired = f"the prompt cache has expired (idle for {idle:.0f} {unit})"
        self._context = f"about {context_tokens:,} tokens of context"

    def on_resume(self) -> str:
        return (
            f"tokeneconomizer: {self._expired}. Your next prompt writes {self._context} to it "
            "again. For a new task, /clear first."
        )

    def on_prompt(self) -> str:
        return (
            f"tokeneconomizer: {self._expired}, so this prompt writes {self._context} to it "
            "again. After a break, /clear before a new task avoids that."
        )

    def on_hold(self, prompt: str) -> str:
        return (
            f"tokeneconomizer held this prompt, once:\n\n{prompt}\n\n"
            f"It would write {self._context} again, because {self._expired}.\n"
            "  - To send it again: it is back in the input box, so press Enter.\n"
            '  - To go on from a short handoff: empty the box (Ctrl+C), /clear, then "go on".'
        )


def check(context_tokens: int, idle_seconds: float, ttl: int, min_tokens: int) -> Cold | None:
    is_cold = idle_seconds > ttl and context_tokens >= min_tokens
    return Cold(context_tokens, idle_seconds) if is_cold else None
