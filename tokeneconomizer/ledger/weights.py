"""The weights that apply to each model's tokens, and how to state them for a mix of models."""

from collections.abc import Collection, Iterable, Mapping

from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript.counts import NAMES
from tokeneconomizer.ledger import tokens
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.settings.sections import Weights

ByModel = dict[str, Tokens]
Tariff = tuple[str, str, int]  # what a request's price depends on: see sums.TARIFF


def for_model(weights: Weights, model: str) -> Weights:
    """With the model's own weight of a cache read, unless the user has set one."""
    own = Weights()
    vars(own).update({"cache_read": models.named(model).cache_read} | vars(weights))
    return own


def effective(used: ByModel, weights: Weights, overhead: dict[str, int] | None = None) -> float:
    billed = sum(tokens.effective(n, for_model(weights, model)) for model, n in used.items())
    return billed + (tokens.effective(Tokens(), weights, overhead) if overhead else 0.0)


def together(parts: list[ByModel]) -> ByModel:
    total: ByModel = {}
    for part in parts:
        for model, used in part.items():
            total[model] = total.get(model, Tokens()) + used
    return total


def read_weights(weights: Weights, used: ByModel) -> dict[str, float]:
    """Of the models that read from the cache, or of all where none did."""
    readers = [model for model, n in used.items() if n.cache_read] or used
    return {model: for_model(weights, model).cache_read for model in sorted(readers)}


def mean(weights: Weights, used: ByModel) -> Weights:
    """The weights that give the true figure when they are applied to the sums over all models."""
    own = read_weights(weights, used)
    result = for_model(weights, next(iter(own), ""))
    reads = sum(n.cache_read for n in used.values())
    if reads and len(set(own.values())) > 1:
        result.cache_read = sum(own[model] * used[model].cache_read for model in own) / reads
    return result


def formula(weights: Weights, used: ByModel) -> str:
    """The weights in words, to print with a figure of these models."""
    own, usual = read_weights(weights, used), for_model(weights, "").cache_read
    if len(set(own.values())) < 2:
        return tokens.formula(mean(weights, used))
    cases = []
    for weight in sorted(set(own.values()), key=lambda each: (each == usual, each)):
        named = " and ".join(model for model in own if own[model] == weight)
        cases.append(f"{weight:g} for {'other models' if weight == usual else named}")
    return f"{tokens.formula(weights, 'R')}, where R is {', '.join(cases)}"


def model_weights(tariffs: Iterable[Tariff]) -> dict[str, float]:
    """By the name of each model, and of each dearer way in which it ran. The heaviest is first."""
    named = {name_of(each): round(models.weight(*each), 4) for each in tariffs}
    return dict(sorted(named.items(), key=lambda each: (-each[1], each[0])))


def name_of(tariff: Tariff) -> str:
    model, premium, size = tariff
    paid = [each for each in premium.split() if models.surcharge(model, each) > 1]
    paid += ["long"] * (models.surcharge(model, "", size) > 1)
    return " ".join([models.short_name(model) or "unknown", *paid])


def weighted(used: Mapping[Tariff, Tokens], weights: Weights) -> float:
    """What they cost, in effective tokens of the default model."""
    return sum(effective({each[0]: n}, weights) * models.weight(*each) for each, n in used.items())


def legend(tariffs: Collection[Tariff]) -> str:
    """The sentences that state the models' weights. Empty where all weigh the same."""
    named = model_weights(tariffs)
    if len(distinct := dict.fromkeys(named.values())) < 2:
        return ""
    cases = (f"{w:g} on {', '.join(n for n in named if named[n] == w)}" for w in distinct)
    said = (
        f"Ranks and shares are by cost. Against {models.short_name(models.DEFAULT)}, a token "
        f"weighs {'; '.join(cases)}."
    )
    unknown = sorted({name_of(each) for each in tariffs if not models.named(each[0]).weight})
    return f"{said} That is assumed for {', '.join(unknown)}." if unknown else said


def to_json(weights: Weights, used: ByModel) -> dict[str, dict[str, float]]:
    overall = mean(weights, used)
    return {
        "weights": {name: getattr(overall, name) for name in (*NAMES, "overhead")},
        "cache_read_weights": read_weights(weights, used),
    }
