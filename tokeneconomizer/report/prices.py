"""Currency, from the user's own price file and nowhere else."""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import Any, NamedTuple

import orjson

from tokeneconomizer import settings
from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript.counts import NAMES
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.settings import checked
from tokeneconomizer.settings.sections import Prices

PER_TOKENS = 1_000_000
MAX_JSON_BYTES = 30_000_000
EXAMPLE = """\
currency = "USD"

[models."my-model"]  # your prices, per million tokens
input = 2.00
cache_read = 0.20
cache_write_5m = 2.50
cache_write_1h = 4.00
output = 10.00"""
_FORMS = "LiteLLM's prices need a name that ends in .json. A price file looks like this:"
Rates = dict[str, float | None]  # The price of PER_TOKENS tokens, by kind of token.
_KINDS = {
    "input_cost_per_token": "input",
    "cache_read_input_token_cost": "cache_read",
    "cache_creation_input_token_cost": "cache_write_5m",
    "cache_creation_input_token_cost_above_1hr": "cache_write_1h",
    "output_cost_per_token": "output",
}
_RATE = rf"({'|'.join(_KINDS)})(?:_above_(\d{{1,6}})k_tokens)?"
_LARGEST = 1e9  # of a price, or of a request's size


class PriceList(NamedTuple):
    currency: str
    tiers: Callable[[str], dict[int, Rates]]  # A model's rates for requests above each size.

    def cost(self, model: str, tokens: Tokens, size: int = 0, premium: str = "") -> float | None:
        """None if the model, or a kind of token that it used, has no price.

        `size` is the whole input of each request in `tokens`, which matters past one of `steps`.
        """
        steps = self.steps(model)
        above = max((step for step in steps if size > step), default=0)
        prices, total = self.tiers(model.lower()).get(above, {}), 0.0
        for name in NAMES:
            count, price = getattr(tokens, name), prices.get(name)
            if count and price is None:
                return None
            total += count * (price or 0)
        # Where the file has steps of its own, those hold.
        surcharge = models.surcharge(model, premium, 0 if steps else size)
        return total * surcharge / PER_TOKENS if prices else None

    def steps(self, model: str) -> list[int]:
        """The sizes of request above which the model has other prices."""
        return sorted(filter(None, self.tiers(model.lower())))


def load(path: str | None = None) -> PriceList | None:
    """The prices in `path`, else in the file that the settings name; None if there is none."""
    if path is None:
        chosen = settings.get(Prices).file
        path = os.path.join(paths.home(), os.path.expanduser(chosen or "prices.toml"))
        if not chosen and not os.path.exists(path):
            return None
    if path.lower().endswith(".json"):
        catalogue = LiteLLMCatalogue(path, files.read_user_text(path, MAX_JSON_BYTES))
        return PriceList("USD", cache(catalogue.tiers))
    try:
        written = checked.once("prices", path, files.read_user_text(path), _validate)
    except UserError as error:
        raise UserError(f"{error}\n{_FORMS}\n\n{EXAMPLE}") from None
    return PriceList(written["currency"], partial(_own_tiers, written["models"]))


def _own_tiers(priced: dict[str, Rates], model: str) -> dict[int, Rates]:
    """Look up the exact name, then the name without its date, then the longest fitting pattern.

    Failing those, the same is tried with each plainer spelling.
    """
    by_name = {_dashed(name): rates for name, rates in priced.items()} | priced
    patterns = sorted((name for name in by_name if "*" in name), key=len, reverse=True)
    for spelling in _spellings(model):
        fitting = (pattern for pattern in patterns if fnmatchcase(spelling, pattern))
        for name in (spelling, re.sub(r"[-@]\d{8}$", "", spelling), *fitting):
            if name in by_name:
                return {0: by_name[name]}
    return {}


def _validate(path: str, content: str) -> dict[str, Any]:
    # Only for a file that changed: importing pydantic would slow every `te usage`.
    from tokeneconomizer.report.price_file import PriceFile
    from tokeneconomizer.settings import tomlfile

    return tomlfile.parse(path, content, PriceFile).model_dump(exclude={"version"})


class LiteLLMCatalogue:
    """LiteLLM's price file. It has thousands of entries, so each is checked only when needed."""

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
                    price = self._number(name, key, value) * PER_TOKENS
                    tiers.setdefault(above, {})[_KINDS[rate[1]]] = price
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
    yield model.lower()
    parts = model.lower().removesuffix("[1m]").split("/")
    for start in range(len(parts)):
        name = "/".join(parts[start:])
        yield name
        yield f"{'vertex_ai' if '@' in name else 'anthropic'}/{name}"
    name = re.sub(r"^([a-z-]+\.)?anthropic\.|-v\d+(:\d+)?$", "", parts[-1]).replace("@", "-")
    undated = re.sub(r"-\d{8}$|-\d{4}-\d\d-\d\d$", "", name)
    for plain in (name, undated, _dashed(name), _dashed(undated)):
        yield from (plain, f"anthropic/{plain}")


def _dashed(name: str) -> str:
    """Gateways write claude-sonnet-4-5 with a dot."""
    return re.sub(r"(?<=\d)\.(?=\d)", "-", name)
