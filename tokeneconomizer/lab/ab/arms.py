"""What differs between the two arms: the plugin's switches, and what it has learned."""

import os
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import tomlkit

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import files, paths
from tokeneconomizer.guards import facts
from tokeneconomizer.output import rulefiles, trust
from tokeneconomizer.settings import profile

CONTROL, PLUGIN, SECOND_CONTROL = "control", "plugin", "control-2"
TRIMS = "trims"
# The mechanisms that can be tried alone, as `--mechanism` and a stored run spell them.
TRIED = {each.name.replace("_", "-"): each for each in mechanisms.ALL if each.trial is not None}


@dataclass(frozen=True)
class Arm:
    """An arm with the plugin has the user's own settings, or else one `mechanism` alone.

    A control has the plugin only if it is given a `profile`.
    """

    name: str
    mechanism: str | None = None
    profile: str | None = None

    @property
    def has_plugin(self) -> bool:
        return self.name == PLUGIN or self.profile is not None

    @property
    def has_trims(self) -> bool:
        return self.has_plugin and self.mechanism in (None, TRIMS)

    def profile_in_force(self) -> str:
        """The one asked for; else the user's own, unless that lacks the arm's mechanism."""
        usual = self.profile or profile.in_force()
        having = TRIED[self.mechanism].profiles if self.mechanism else profile.NAMES
        return usual if usual in having else having[0]

    def switches(self) -> dict[tuple[str, str], object]:
        """The settings that the trial decides, by section and key."""
        decided: dict[str, object] = {"context.profile": self.profile_in_force()}
        if tried := TRIED.get(self.mechanism or ""):
            for each in TRIED.values():
                if each.name in (tried.name, tried.needs):
                    decided |= dict.fromkeys(each.switches[:1], True) | dict(each.trial or {})
                else:
                    decided |= dict.fromkeys(each.switches, each.off)
            if tried.name == "lifetime" and mechanisms.in_force(tried.name):
                del decided[tried.switches[0]]  # the user's own choice is the one to try
        return {(name.split(".")[0], name.split(".")[1]): to for name, to in decided.items()}

    def plugin_settings(self) -> dict[str, dict[str, object]]:
        chosen = {section: dict(values) for section, values in settings.chosen().items()}
        for (section, key), value in self.switches().items():
            chosen.setdefault(section, {})[key] = value
        return chosen

    def plugin_variables(self) -> dict[str, str]:
        """The user's own that override a setting. TE_PROFILE is among the switches."""
        inherited = () if self.mechanism else ("TE_ENFORCE",)
        return {name: os.environ[name] for name in inherited if name in os.environ}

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
        with patch.dict(os.environ, TE_HOME=str(home)):
            files.write_atomic(paths.settings_file(), chosen)
            if user_filters.is_file():
                files.write_atomic(rulefiles.user_file(), user_filters.read_bytes())
            if learned:
                facts.store(facts.repo_key(str(clone)), learned)
            if trusted is not None:
                trust.grant(str(clone / rulefiles.IN_PROJECT), trusted)
            settings.chosen()  # validated now, so that no hook has to
        return {**self.plugin_variables(), "TE_HOME": str(home)}
