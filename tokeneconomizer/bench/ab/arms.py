"""What differs between the two arms: the plugin's switches, and what it has learned."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from tokeneconomizer import settings
from tokeneconomizer.base import files, paths
from tokeneconomizer.bench.ab.mechanisms import MECHANISMS, TRIMS
from tokeneconomizer.compress import rulefiles, trust
from tokeneconomizer.guard import facts

CONTROL, PLUGIN, SECOND_CONTROL = "control", "plugin", "control-2"


@dataclass(frozen=True)
class Arm:
    """The plugin arm has the user's own settings, or else one `mechanism` alone."""

    name: str
    mechanism: str | None = None

    @property
    def has_plugin(self) -> bool:
        return self.name == PLUGIN

    @property
    def has_trims(self) -> bool:
        return self.has_plugin and self.mechanism in (None, TRIMS)

    def plugin_settings(self) -> dict[str, dict[str, object]]:
        chosen = {section: dict(values) for section, values in settings.chosen().items()}
        for name, switches in MECHANISMS.items() if self.mechanism else ():
            for section, key, on, off in switches:
                if (value := on if name == self.mechanism else off) is not None:
                    chosen.setdefault(section, {})[key] = value
        return chosen

    def write_home(self, home: Path, clone: Path, repo: str) -> dict[str, str]:
        """Fill the run's own TE_HOME, and return the variables that select it and the arm."""
        files.make_private_dir(str(home))
        if not self.has_plugin:
            return {"TE_HOME": str(home), "TE_DISABLE": "1"}
        chosen = tomlkit.dumps(self.plugin_settings()).encode()
        user_filters = Path(rulefiles.user_file())
        is_local = os.path.isdir(repo)
        learned = facts.load().get(facts.repo_key(repo)) if is_local else None
        trusted = trust.trusted_text(os.path.join(repo, rulefiles.IN_PROJECT)) if is_local else None
        with _as_home(home):
            files.write_atomic(paths.settings_file(), chosen)
            if user_filters.is_file():
                files.write_atomic(rulefiles.user_file(), user_filters.read_bytes())
            if learned:
                facts.store(facts.repo_key(str(clone)), learned)
            if trusted is not None:
                trust.grant(str(clone / rulefiles.IN_PROJECT), trusted)
            settings.chosen()  # validated now, so that no hook has to
        inherited = {} if self.mechanism else _plugin_variables()
        return {**inherited, "TE_HOME": str(home)}


def _plugin_variables() -> dict[str, str]:
    own = ("TE_HOME", "TE_DISABLE", "TE_PYTHON")
    return {n: value for n, value in os.environ.items() if n.startswith("TE_") and n not in own}


@contextmanager
def _as_home(home: Path) -> Iterator[None]:
    before = os.environ.get("TE_HOME")
    os.environ["TE_HOME"] = str(home)
    try:
        yield
    finally:
        if before is None:
            del os.environ["TE_HOME"]
        else:
            os.environ["TE_HOME"] = before
