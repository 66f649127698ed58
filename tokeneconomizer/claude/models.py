"""What is known of each model, from models.json. The host's own `costUSD` gives the ratios."""

import os
from itertools import pairwise

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.values import Frozen

FAST = "fast"  # in a request's premium, beside the name of its region


class Model(Frozen):
    weight: float = 0.0  # what its input costs, against that of DEFAULT; 0 where unknown
    fast: float = 1.0  # times as much in fast mode
    cache_read: float = 0.0  # what a token read from the cache weighs, against one of input
    bytes_per_token: float = 0.0  # of code and tool output, in real sessions
    window: int = 0  # tokens, without the long-context variant
    dearer_above: int = 0  # tokens of context past which a whole request costs more; 0 for none
    dearer_by: float = 1.0  # times as much
    lower_effort: str = ""  # one step below the host's default, where a change keeps the cache
    edits_thin_reads: bool = False  # an Edit works after a resume, though a Read lost its numbers


with open(os.path.join(os.path.dirname(__file__), "models.json"), encoding="utf-8") as _file:
    _FACTS = jsonlite.loads(_file.read())
_named: dict[str, Model] = {}
DEFAULT: str = _FACTS["default"]  # the host's
DEARER_SIZES: set[int] = {each.get("dearer_above", 0) for each in _FACTS["models"].values()} - {0}


def weight(name: str, premium: str = "", context: int = 0) -> float:
    """What an effective token of a request costs, against one of DEFAULT."""
    return (named(name).weight or _assumed_weight(name)) * surcharge(name, premium, context)


def _assumed_weight(name: str) -> float:
    """That of its family's first model in the file, which is of the latest kind."""
    family = next((each for each in _FACTS["families"] if each in name.lower()), None)
    kin = (known["weight"] for key, known in _FACTS["models"].items() if family and family in key)
    return float(next(kin, 1.0))


def surcharge(name: str, premium: str, context: int = 0) -> float:
    """How many times its model's usual price a request pays."""
    model = named(name)
    factor = model.dearer_by if context > model.dearer_above else 1.0
    for each in premium.split():
        factor *= model.fast if each == FAST else _FACTS["regions"].get(each, 1.0)
    return factor


def short_name(name: str) -> str:
    """opus-4-5 for claude-opus-4-5-20251101, also under a cloud's or a gateway's name."""
    _, found, rest = name.rpartition("claude-")
    words = rest.replace("@", "-").partition("-v")[0].split("-")
    return "-".join(w for w in words if not (len(w) == 8 and w.isdecimal())) if found else name


def next_cheaper(name: str) -> str:
    """The host's alias of the next cheaper family of models, if there is one."""
    families = _FACTS["families"]
    return str(next((then for this, then in pairwise(families) if this in name.lower()), ""))


def named(name: str) -> Model:
    """Also under a cloud's or a gateway's name, such as `us.anthropic.claude-opus-5-6-v1:0`."""
    if name not in _named:
        plain = "".join(c if c.isalnum() else "-" for c in name.lower())
        facts = (known for key, known in _FACTS["models"].items() if f"-{key}-" in f"-{plain}-")
        _named[name] = Model(**(_FACTS["other"] | next(facts, {})))
    return _named[name]
