"""Currency, from the user's own price file and nowhere else."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from tokeneconomizer import settings
from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.transcript.counts import NAMES
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.report.litellm_prices import Catalogue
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


class PriceList(NamedTuple):
    currency: str
    models: dict[str, dict[str, float | None]]

    def cost(self, model: str, tokens: Tokens, size: int = 0) -> float | None:
        """None if the model, or a kind of token that it used, has no price.

        `size` is the whole input of each request in `tokens`, which matters past one of `steps`.
        """
        prices, total = self._prices_at(model.lower(), size), 0.0
        for name in NAMES:
            count, price = getattr(tokens, name), prices.get(name)
            if count and price is None:
                return None
            total += count * (price or 0)
        return total / PER_TOKENS if prices else None

    def steps(self, model: str) -> list[int]:
        """The sizes of request above which the model has other prices."""
        return []

    def _prices_at(self, model: str, size: int) -> dict[str, float | None]:
        """By the exact name, then without its date, then by the longest pattern that fits."""
        for name in (model, re.sub(r"[-@]\d{8}$", "", model)):
            if name in self.models:
                return self.models[name]
        patterns = [name for name in self.models if "*" in name and fnmatchcase(model, name)]
        return self.models[max(patterns, key=len)] if patterns else {}


class LiteLLMPrices(PriceList):
    """Its models are looked up as they are met."""

    tiers: Callable[[str], dict[int, dict[str, float | None]]]

    def steps(self, model: str) -> list[int]:
        return sorted(filter(None, self.tiers(model.lower())))

    def _prices_at(self, model: str, size: int) -> dict[str, float | None]:
        above = max((step for step in self.steps(model) if size > step), default=0)
        rates = self.tiers(model).get(above, {})
        return {name: rate and rate * PER_TOKENS for name, rate in rates.items()}


def load(path: str | None = None) -> PriceList | None:
    """The prices in `path`, else in the file that the settings name; None if there is none."""
    if path is None:
        chosen = settings.get(Prices).file
        path = os.path.join(paths.home(), os.path.expanduser(chosen or "prices.toml"))
        if not chosen and not os.path.exists(path):
            return None
    if path.lower().endswith(".json"):
        return _from_litellm(path)
    try:
        return PriceList(**checked.once("prices", path, files.read_user_text(path), _validate))
    except UserError as error:
        raise UserError(f"{error}\n{_FORMS}\n\n{EXAMPLE}") from None


def _from_litellm(path: str) -> PriceList:
    prices = LiteLLMPrices("USD", {})
    prices.tiers = cache(Catalogue(path, files.read_user_text(path, MAX_JSON_BYTES)).tiers)
    return prices


def _validate(path: str, text: str) -> dict[str, Any]:
    # Only for a file that changed: importing pydantic would slow every `te usage`.
    from tokeneconomizer.report.price_file import PriceFile
    from tokeneconomizer.settings import tomlfile

    return tomlfile.parse(path, text, PriceFile).model_dump(exclude={"version"})
