"""What the Messages API would bill: tokens by bytes, and a prefix cache at the request's marks."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson

from tokeneconomizer.base.jsonlite import Json

LOOKBACK_BLOCKS = 20  # how far before a mark the API looks for a cached prefix
# This header changes with the first message, yet real sessions keep their cached prefix.
_ATTRIBUTION = "x-anthropic-billing-header:"


class _Prefix(NamedTuple):
    digest: bytes
    tokens: int


class Meter:
    """One account's cache. No entry expires."""

    def __init__(self, bytes_per_token: float = 4) -> None:
        self._bytes_per_token = bytes_per_token
        self._cached: set[bytes] = set()

    def usage(self, request: Json, reply: list[Json]) -> Json:
        """A prefix is read if an earlier mark ended on it, and written up to the last mark."""
        prefixes, marks = self._prefixes(request)
        near = (p for at in marks for p in prefixes[max(at - LOOKBACK_BLOCKS, 0) : at + 1])
        read = max((p.tokens for p in near if p.digest in self._cached), default=0)
        marked = max((prefixes[at].tokens for at in marks), default=0)
        for_an_hour = max([read, *(prefixes[at].tokens for at in marks if marks[at] == "1h")])
        self._cached.update(prefixes[at].digest for at in marks)
        usage: Json = {
            "input_tokens": prefixes[-1].tokens - marked,
            "cache_creation_input_tokens": marked - read,
            "cache_read_input_tokens": read,
            "output_tokens": self._tokens(size(reply)),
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
