"""LiteLLM's model_prices_and_context_window.json, of whose thousands of entries few are needed."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.values import table, tables, text

Rates = dict[str, float | None]  # by kind of token, for one token

_KINDS = {
    "input_cost_per_token": "input",
    "cache_read_input_token_cost": "cache_read",
    "cache_creation_input_token_cost": "cache_write_5m",
    "cache_creation_input_token_cost_above_1hr": "cache_write_1h",
    "output_cost_per_token": "output",
}
_RATE = rf"({'|'.join(_KINDS)})(?:_above_(\d{{1,6}})k_tokens)?"
_LARGEST = 1e9  # of a price, or of a request's size


class Catalogue:
    def __init__(self, path: str, written: str) -> None:
        try:
            content = table(orjson.loads(written))
        except orjson.JSONDecodeError as error:
            raise UserError(f"{path} is not valid JSON: {error}") from None
        self._path = path
        self._entries = {name.strip().lower(): table(entry) for name, entry in content.items()}
        if not any(map(_is_priced, self._entries.values())):
            raise UserError(
                f"{path} is not LiteLLM's price file: no model has input_cost_per_token"
            )

    def tiers(self, model: str) -> dict[int, Rates]:
        """The rates for requests above each size. Empty for a model that has no price here."""
        for name in _spellings(model):
            entry = self._entries.get(name, {})
            entry = self._entries.get(text(entry.get("alias_of")).lower(), entry)
            if _is_priced(entry):
                return self._tiers_in(name, entry)
        return {}

    def _tiers_in(self, name: str, entry: dict[str, Any]) -> dict[int, Rates]:
        sources = [(0, entry)]
        for tier in tables(entry.get("tiered_pricing")):
            sizes = tier.get("range")
            least = sizes[0] if isinstance(sizes, list) and sizes else None
            sources.append((int(self._number(name, "range", least)), tier))
        tiers: dict[int, Rates] = {}
        for least, source in sources:
            for key, value in source.items():
                if value is not None and (rate := re.fullmatch(_RATE, key.lower())):
                    above = int(rate[2]) * 1000 if rate[2] else least
                    tiers.setdefault(above, {})[_KINDS[rate[1]]] = self._number(name, key, value)
        return tiers

    def _number(self, name: str, key: str, value: object) -> float:
        try:
            if 0 <= (number := float(str(value))) <= _LARGEST:
                return number
        except ValueError:
            pass
        raise UserError(f"{self._path}: {name}: {key} must be a number from 0 to {_LARGEST:,.0f}")


def _is_priced(entry: dict[str, Any]) -> bool:
    return any(key.lower() in ("input_cost_per_token", "tiered_pricing") for key in entry)


def _spellings(model: str) -> Iterator[str]:
    """The name as it is, and then with less and less of its route, version and date."""
    parts = model.lower().removesuffix("[1m]").split("/")
    for start in range(len(parts)):
        name = "/".join(parts[start:])
        yield name
        yield f"{'vertex_ai' if '@' in name else 'anthropic'}/{name}"
    name = re.sub(r"^([a-z-]+\.)?anthropic\.|-v\d+(:\d+)?$", "", parts[-1]).replace("@", "-")
    undated = re.sub(r"-\d{8}$|-\d{4}-\d\d-\d\d$", "", name)
    yield from (name, undated, f"anthropic/{undated}")
