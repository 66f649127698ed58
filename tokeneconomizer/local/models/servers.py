"""The two kinds of server, behind one set of questions: Ollama, and OpenAI-compatible ones."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.local.models.address import Address
from tokeneconomizer.local.models.results import ModelFailure
from tokeneconomizer.local.models.transport import request

_NOT_FOR_CHAT = ("embed", "bert", "rerank", "minilm", "bge-", "whisper", "tts", "guard")
_NOT_OFFERED = ("http_error", "malformed_reply")
_LEAST_WINDOW_TOKENS = 250
_FITS_ANY_WINDOW_BYTES = 4_000  # servers start with 2,048 tokens or more
_PADDING_TOKENS = 64


@dataclass(frozen=True)
class LocalModel:
    name: str
    size: int = 0
    chats: bool = True
    in_cloud: bool = False
    loaded: bool | None = None  # None where the server does not say
    digest: str = ""

    @classmethod
    def named(cls, name: str) -> LocalModel:
        """As far as the name tells."""
        folded = name.lower()
        chats = not any(sign in folded for sign in _NOT_FOR_CHAT)
        return cls(name, chats=chats, in_cloud=folded.endswith((":cloud", "-cloud")))


@dataclass(frozen=True)
class Completion:
    text: object  # as the server sent it
    ending: object
    tokens: int | None
    prompt_cut: bool = False  # the model did not read all of it, or may not have


def find(address: Address, named: list[str], deadline: float) -> tuple[Server, list[LocalModel]]:
    """The server at the address, and its models. One without Ollama's API is taken as OpenAI's.

    The models that the user has `named` stand in for a list that such a server does not offer.
    """
    if "/v1" in address.path:
        try:
            return OpenAi(address), OpenAi(address).models(deadline)
        except ModelFailure as failure:
            if not (named and failure.status in (404, 405, 501)):
                raise
            return OpenAi(address), [LocalModel.named(name) for name in named]
    try:
        return Ollama(address), Ollama(address).models(deadline)
    except ModelFailure as failure:
        if failure.name not in _NOT_OFFERED:  # some answer an unknown path with 200, or with 401
            raise
        other = OpenAi(replace(address, path=f"{address.path}/v1"))
        try:
            return other, other.models(deadline)
        except ModelFailure as second:
            raise (second if failure.status == 404 else failure) from None


@dataclass
class Ollama:
    address: Address

    def models(self, deadline: float) -> list[LocalModel]:
        listed = _entries(self._ask("tags", None, deadline), "models", "name")
        running = self._ask_if_offered("ps", None, deadline)
        loaded = {entry["name"] for entry in _entries(running, "models", "name", needed=False)}
        return [
            replace(
                _with_details(LocalModel.named(entry["name"]), entry),
                size=_count(entry.get("size")) or 0,
                loaded=entry["name"] in loaded if "models" in running else None,
                digest=str(entry.get("digest", "")),
            )
            for entry in listed
        ]

    def details(self, model: LocalModel, deadline: float) -> LocalModel:
        return _with_details(model, self._ask_if_offered("show", {"model": model.name}, deadline))

    def load(self, model: LocalModel, deadline: float) -> None:
        self._ask_if_offered("generate", {"model": model.name, "stream": False}, deadline)

    def chat(
        self, model: LocalModel, messages: list[Json], limit: int, deadline: float
    ) -> Completion:
        """`limit` is the most tokens that the answer may have."""
        body = {
            "model": model.name,
            "messages": messages,
            "stream": False,
            "think": False,
            "truncate": False,  # else a prompt longer than the window is cut silently
            "options": {"temperature": 0, "num_predict": limit},
        }
        reply = self._ask("chat", body, deadline)
        return Completion(
            _at(reply, "message", "content"),
            "length" if reply.get("done") is False else reply.get("done_reason"),
            _sum(reply.get("prompt_eval_count"), reply.get("eval_count")),
        )

    def _ask(self, name: str, body: Json | None, deadline: float) -> Json:
        return request(self.address, f"{self.address.path}/api/{name}", body, deadline)

    def _ask_if_offered(self, name: str, body: Json | None, deadline: float) -> Json:
        """Older servers and look-alikes lack some calls. The chat itself will say what is wrong."""
        try:
            return self._ask(name, body, deadline)
        except ModelFailure as failure:
            if failure.name in (*_NOT_OFFERED, "no_server"):
                return {}
            raise


@dataclass
class OpenAi:
    address: Address

    def models(self, deadline: float) -> list[LocalModel]:
        reply = request(self.address, f"{self.address.path}/models", None, deadline)
        return [LocalModel.named(entry["id"]) for entry in _entries(reply, "data", "id")]

    def details(self, model: LocalModel, deadline: float) -> LocalModel:
        return model

    def load(self, model: LocalModel, deadline: float) -> None:
        """This API has no way to ask for it."""

    def chat(
        self, model: LocalModel, messages: list[Json], limit: int, deadline: float
    ) -> Completion:
        completion, read = self._complete(model, messages, limit, deadline)
        text = messages[-1]["content"]
        if not read:
            return replace(completion, prompt_cut=size(text) > _FITS_ANY_WINDOW_BYTES)
        if read < len(text.split()) / 2:  # no tokenizer makes so few
            return replace(completion, prompt_cut=True)
        if read < _LEAST_WINDOW_TOKENS:
            return completion
        # This API neither tells its window nor that it cut a prompt. But the count of a prompt
        # that was cut does not grow with the prompt.
        longer = [*messages[:-1], {**messages[-1], "content": text + " and" * _PADDING_TOKENS}]
        try:
            probe, more = self._complete(model, longer, 1, deadline)
        except ModelFailure as failure:
            if failure.name == "prompt_too_long":  # a server that refuses does not cut
                return completion
            # Without the HTTP status, the caller knows that the model has run.
            raise ModelFailure(failure.name, failure.detail) from None
        return replace(
            completion,
            tokens=_sum(completion.tokens, probe.tokens),
            prompt_cut=more - read < _PADDING_TOKENS / 2,
        )

    def _complete(
        self, model: LocalModel, messages: list[Json], limit: int, deadline: float
    ) -> tuple[Completion, int]:
        """With the tokens that the model read, or 0 if the server does not say."""
        body = {"model": model.name, "messages": messages, "temperature": 0, "max_tokens": limit}
        reply = request(self.address, f"{self.address.path}/chat/completions", body, deadline)
        message, read = _at(reply, "choices", 0, "message"), _at(reply, "usage", "prompt_tokens")
        completion = Completion(
            _joined(message.get("content") or "") if isinstance(message, dict) else None,
            _at(reply, "choices", 0, "finish_reason"),
            _sum(read, _at(reply, "usage", "completion_tokens")),
        )
        return completion, _count(read) or 0


Server = Ollama | OpenAi


def _joined(content: object) -> object:
    """Some servers send a list of parts, with the model's thoughts among them."""
    if not isinstance(content, list):
        return content
    texts = [_at(part, "text") for part in content if _at(part, "type") == "text"]
    return "".join(texts) if texts and all(isinstance(text, str) for text in texts) else None


def _with_details(model: LocalModel, entry: Json) -> LocalModel:
    capabilities = entry.get("capabilities")
    if isinstance(capabilities, list) and capabilities:
        chats = "completion" in capabilities and "embedding" not in capabilities
    else:
        chats = model.chats and "bert" not in str(_at(entry, "details", "family"))
    remote = bool(entry.get("remote_host") or entry.get("remote_model"))
    return replace(model, chats=chats, in_cloud=model.in_cloud or remote)


def _entries(reply: Json, key: str, name: str, *, needed: bool = True) -> list[Json]:
    entries = reply.get(key) or []
    if not isinstance(entries, list) or (needed and key not in reply):
        raise ModelFailure("malformed_reply", "no list of models")
    return [entry for entry in entries if isinstance(_at(entry, name), str)]


def _at(value: Any, *steps: str | int) -> Any:
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None


def _sum(prompt: object, answer: object) -> int | None:
    read, written = _count(prompt), _count(answer)
    # Ollama leaves out a count of zero, and some servers report zeros for "not counted".
    return ((read or 0) + (written or 0)) or None
