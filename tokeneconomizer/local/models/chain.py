"""Asking the chain of local models, one after another, under one deadline.

`python -m tokeneconomizer.local.models.chain MODEL` loads a model in a process of its own, because
Ollama gives up a load when its client hangs up.
"""

import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from tokeneconomizer import settings
from tokeneconomizer.base import process
from tokeneconomizer.local.models import address, choice, servers
from tokeneconomizer.local.models.choice import SERVER, Backoff
from tokeneconomizer.local.models.results import Attempt, ModelFailure, Reply
from tokeneconomizer.local.models.servers import Completion, LocalModel, Server
from tokeneconomizer.settings.sections import Routing

MAX_PROMPT_CHARACTERS = 100_000
LOAD_SECONDS = 600
_SHARE = 2 / 3  # of the time left, for a model that has another behind it
_NOTICEABLE_SECONDS = 0.5
# These failures are the prompt's fault. A later model that did answer it would answer wrongly.
_FINAL = ("abstained", "ungrounded")
_THOUGHTS_TAG = r"(?im)[<\[◁]{}(?:\w+:)?(?:think|thinking|thought|reasoning)[>\]▷]"


def ask(
    prompt: str,
    instructions: str,
    deadline: float,
    *,
    check: Callable[[str], str | None] = lambda _: None,
    chosen: Routing | None = None,
    back_off: bool = True,
) -> Reply:
    """Ends by `deadline` (monotonic) or the user's timeout, with an answer or a named failure.

    `check` names the failure of a draft that must not be used. Bad settings raise Fault.
    """
    chosen = chosen or settings.get(Routing)
    place, started = address.current(chosen), time.monotonic()
    deadline = min(deadline, started + chosen.timeout_seconds)
    backoff = Backoff(place, active=back_off)
    reply = Reply() if place.is_this_machine else Reply(place=f"at {place.host}")
    try:
        if len(prompt) > MAX_PROMPT_CHARACTERS:
            raise ModelFailure("prompt_too_long", f"over {MAX_PROMPT_CHARACTERS:,} characters")
        backoff.check(SERVER)
        server, links = choice.find_chain(chosen, deadline)
    except ModelFailure as failure:
        attempt = _ended(Attempt(), failure, started)
        if failure.name == "timeout" or attempt.seconds > _NOTICEABLE_SECONDS:
            backoff.slow(SERVER, failure)
        reply.attempts.append(attempt)
        return reply
    backoff.well(SERVER)

    limit = chosen.max_answer_tokens
    question = _Question(server, backoff, instructions, prompt, limit, check, back_off)
    for position, link in enumerate(links, 1):
        if not isinstance(link, LocalModel):
            reply.attempts.append(Attempt(*link))
            continue
        now = time.monotonic()
        is_last = not any(isinstance(later, LocalModel) for later in links[position:])
        attempt = question.put_to(link, deadline if is_last else now + (deadline - now) * _SHARE)
        reply.attempts.append(attempt)
        if link.in_cloud and not attempt.failure:
            reply.place = "in a cloud"
        if not attempt.failure or attempt.failure.name in _FINAL or time.monotonic() >= deadline:
            break
    return reply


@dataclass
class _Question:
    server: Server
    backoff: Backoff
    instructions: str
    prompt: str
    limit: int
    check: Callable[[str], str | None]
    may_warm: bool

    def put_to(self, model: LocalModel, deadline: float) -> Attempt:
        attempt, started = Attempt(model.name), time.monotonic()
        try:
            self.backoff.check(model.name, loaded=model.loaded)
            if model.loaded is False:
                self._load(model, attempt, deadline)
            completion = self._chat(model, attempt, deadline)
            attempt.tokens, attempt.draft = completion.tokens, _draft(completion, self.prompt)
            if name := _flaw(completion, attempt.draft) or self.check(attempt.draft or ""):
                raise ModelFailure(name)
        except ModelFailure as failure:
            return _ended(attempt, failure, started)
        return _ended(attempt, None, started)

    def _load(self, model: LocalModel, attempt: Attempt, deadline: float) -> None:
        try:
            self.server.load(model, deadline)
        except ModelFailure as failure:
            if failure.name != "timeout":
                raise
            attempt.hit_deadline, loading = True, ModelFailure("model_loading")
            self.backoff.slow(model.name, loading)
            if self.may_warm:
                process.start_detached("tokeneconomizer.local.models.chain", model.name)
                self.may_warm = False  # a second load would push the first out of memory
            raise loading from None

    def _chat(self, model: LocalModel, attempt: Attempt, deadline: float) -> Completion:
        messages = [
            {"role": "system", "content": self.instructions},
            {"role": "user", "content": self.prompt},
        ]
        try:
            completion = self.server.chat(model, messages, self.limit, deadline)
        except ModelFailure as failure:
            if failure.status is None:  # the server did not turn it down, so the model may have run
                attempt.tokens = None
            if failure.name == "timeout":
                self.backoff.slow(model.name, failure)
            if failure.status == 404:
                detail = f"{model.name} is listed, but not found"
                raise ModelFailure("model_missing", detail) from None
            raise
        self.backoff.well(model.name)
        return completion


def _draft(completion: Completion, question: str) -> str | None:
    """Without the thoughts that some servers leave in. A template may have opened them itself."""
    if not isinstance(completion.text, str):
        return None
    # An answer to a question about such a tag may name it, though not at a line's end.
    ending = r"(?=\s*$)" if re.search(_THOUGHTS_TAG.format("/?"), question) else ""
    text = re.split(_THOUGHTS_TAG.format("/") + ending, completion.text)[-1].strip()
    return "" if re.match(_THOUGHTS_TAG.format(""), text) else text


def _flaw(completion: Completion, draft: str | None) -> str | None:
    if completion.ending == "load":
        return "model_loading"
    if completion.prompt_cut:
        return "prompt_too_long"
    if draft is None:
        return "malformed_reply"
    if completion.ending in ("length", "content_filter"):
        return "cut_off"
    return None if draft else "empty_answer"


def _ended(attempt: Attempt, failure: ModelFailure | None, started: float) -> Attempt:
    attempt.seconds = time.monotonic() - started
    if failure and failure.name == "timeout":
        attempt.hit_deadline = True
        failure = ModelFailure("timeout", f"after {attempt.seconds:.1f} s")
    attempt.failure = failure
    return attempt


if __name__ == "__main__":
    _server = servers.Ollama(address.current(settings.get(Routing)))
    _server.load(servers.LocalModel(sys.argv[1]), time.monotonic() + LOAD_SECONDS)
