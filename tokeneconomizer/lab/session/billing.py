"""What the Messages API would bill: tokens by bytes, and a prefix cache at the request's marks."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL

LOOKBACK_BLOCKS = 20  # how far before a mark the API looks for a cached prefix
_LIFETIMES = {"5m": SHORT_TTL, "1h": LONG_TTL}
# This header changes with the first message, yet real sessions keep their cached prefix.
_ATTRIBUTION = "x-anthropic-billing-header:"


class _Prefix(NamedTuple):
    digest: bytes
    tokens: int


class _Entry(NamedTuple):
    used_at: float
    lifetime: int


class Meter:
    """One account's cache. An entry lasts from the start of the last request that used it."""

    def __init__(self, bytes_per_token: float = 4) -> None:
        self._bytes_per_token = bytes_per_token
        self._cached: dict[bytes, _Entry] = {}

    def usage(self, request: Json, reply: list[Json], now: float = 0) -> Json:
        """A prefix is read if an earlier mark ended on it, and written up to the last mark."""
        prefixes, marks = self._prefixes(request)
        near = (p for at in marks for p in prefixes[max(at - LOOKBACK_BLOCKS, 0) : at + 1])
        live = {key: e.lifetime for key, e in self._cached.items() if now <= e.used_at + e.lifetime}
        found = max((p for p in near if p.digest in live), key=lambda p: p.tokens, default=None)
        read = found.tokens if found else 0
        marked = max((prefixes[at].tokens for at in marks), default=0)
        for_an_hour = max([read, *(prefixes[at].tokens for at in marks if marks[at] == "1h")])
        asked = {prefixes[at].digest: _LIFETIMES[marks[at]] for at in marks}
        for digest in [*asked, *([found.digest] if found else [])]:
            self._cached[digest] = _Entry(now, live.get(digest) or asked[digest])
        output = self._tokens(size(reply))
        usage: Json = {
            "input_tokens": prefixes[-1].tokens - marked,
            "cache_creation_input_tokens": marked - read,
            "cache_read_input_tokens": read,
            "output_tokens": min(output, request.get("max_tokens", output)),
        }
        if for_an_hour > read:
            usage["cache_creation"] = {
                "ephemeral_1h_input_tokens": for_an_hour - read,
                "ephemeral_5m_input_tokens": marked - for_an_hour,
            }
        return usage

    def _prefixes(self, request: Json) -> tuple[list[_Prefix], dict[int, str]]:
        """The prefix that ends with each block, and the lifetime asked for at the marked ones."""
        deferred = {t["name"]: t for t in request.get("tools", []) if t.get("defer_loading")}
        digest, total = hashlib.sha256(request["model"].encode()), 0
        prefixes: list[_Prefix] = []
        marks = {}
        for role, block in blocks(request):
            if block.get("defer_loading") or block.get("text", "").startswith(_ATTRIBUTION):
                continue
            data = _bytes({key: value for key, value in block.items() if key != "cache_control"})
            data += b"".join(map(_bytes, _loaded(block, deferred)))
            digest.update(role.encode() + data)
            total += len(data)
            if "cache_control" in block:
                marks[len(prefixes)] = block["cache_control"].get("ttl", "5m")
            prefixes.append(_Prefix(digest.digest(), self._tokens(total)))
        return prefixes, marks

    def _tokens(self, byte_count: int) -> int:
        return int(byte_count / self._bytes_per_token)


def blocks(request: Json) -> Iterator[tuple[str, Json]]:
    """Each block with its role, in the order in which the API caches them."""
    parts = [("tools", request.get("tools", [])), ("system", request.get("system", []))]
    for role, content in parts + [(m["role"], m["content"]) for m in request["messages"]]:
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            yield role, block


def is_ping(request: Json) -> bool:
    return bool(request.get("max_tokens") == 1)


def size(value: object) -> int:
    """The bytes that are billed for a block, or a reply."""
    return len(_bytes(value))


def _loaded(block: Json, deferred: Mapping[str, Json]) -> list[Json]:
    """A deferred tool's schema joins the context where ToolSearch's result refers to it."""
    content = block.get("content")
    names = [part.get("tool_name") for part in content] if isinstance(content, list) else []
    return [deferred[name] for name in names if name in deferred]


def _bytes(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
