"""What is known of each model, from models.json. The host's own `costUSD` gives the read weight."""

import os
from itertools import pairwise

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.values import Frozen


class Model(Frozen):
    cache_read: float = 0.0  # what a token read from the cache weighs, against one of input
    bytes_per_token: float = 0.0  # of code and tool output, in real sessions
    window: int = 0  # tokens, without the long-context variant
    dearer_above: int = 0  # tokens of context past which a whole request costs more; 0 for none
    lower_effort: str = ""  # one step below the host's default, where a change keeps the cache
    edits_thin_reads: bool = False  # an Edit works after a resume, though a Read lost its numbers


with open(os.path.join(os.path.dirname(__file__), "models.json"), encoding="utf-8") as _file:
    _FACTS = jsonlite.loads(_file.read())
_named: dict[str, Model] = {}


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
