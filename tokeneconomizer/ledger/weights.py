"""The weights that apply to one model's tokens."""

from tokeneconomizer.host import models
from tokeneconomizer.settings.sections.weights import Weights


def is_users_read_weight(weights: Weights) -> bool:
    return "cache_read" in vars(weights)  # a default stands on the class


def for_model(weights: Weights, model: str) -> Weights:
    """With the model's own weight of a cache read, unless the user has set one."""
    own = Weights()
    vars(own).update({"cache_read": models.named(model).cache_read} | vars(weights))
    return own
