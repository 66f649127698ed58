"""Which of a server's models to try, and in which order."""

from collections.abc import Iterator

from tokeneconomizer.local.models.results import Failure
from tokeneconomizer.local.models.servers import Model, Server
from tokeneconomizer.settings.sections import Routing

AUTO = "auto"
AUTO_LENGTH = 3
QUICK_BYTES = 10_000_000_000  # a larger model rarely loads and answers in time
_MOST_NAMED = 20


def chain(
    server: Server, installed: list[Model], chosen: Routing, deadline: float
) -> list[Model | tuple[str, Failure]]:
    """The models to try. A name that cannot be used stands there with the reason."""
    links: list[Model | tuple[str, Failure]] = []
    for name in dict.fromkeys(name.strip() for name in chosen.models):
        if name.lower() == AUTO:
            found = list(_discover(server, installed, deadline))
            links += found or [(name, _missing("no local chat model is installed", installed))]
        elif not (model := _match(name, installed)):
            links.append((name, _missing(f"{name} is not installed", installed)))
        elif not (model := server.details(model, deadline)).chats:
            links.append((name, _missing(f"{name} is not a chat model", installed)))
        elif model.in_cloud and not chosen.allow_cloud_models:
            links.append((name, Failure("cloud_model", "see routing.allow_cloud_models")))
        else:
            links.append(model)
    return list(dict.fromkeys(links))


def _discover(server: Server, installed: list[Model], deadline: float) -> Iterator[Model]:
    """Loaded models first, since loading evicts them; then the largest that is still quick."""
    found = 0
    for listed in sorted(installed, key=_preference):
        if found < AUTO_LENGTH and listed.chats and not listed.in_cloud:
            model = server.details(listed, deadline)
            if model.chats and not model.in_cloud:
                found += 1
                yield model


def _preference(model: Model) -> tuple[bool, int]:
    return not model.loaded, model.size if model.size > QUICK_BYTES else -model.size


def _match(name: str, installed: list[Model]) -> Model | None:
    """By its name, with or without the tag."""
    by_name = {model.name.lower(): model for model in installed}
    wanted = name.lower()
    for spelling in (wanted, f"{wanted}:latest", wanted.removesuffix(":latest")):
        if spelling in by_name:
            return by_name[spelling]
    tagged = [m for key, m in by_name.items() if key.startswith(f"{wanted}:") and not m.in_cloud]
    return tagged[0] if len(tagged) == 1 else None


def _missing(problem: str, installed: list[Model]) -> Failure:
    names = ", ".join(model.name for model in installed[:_MOST_NAMED]) or "none"
    more = ", ..." if len(installed) > _MOST_NAMED else ""
    return Failure("model_missing", f"{problem}; installed: {names}{more}")
