"""What a shell command does to the question "should the same failure be expected again?"."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.shell.command import Simple, parse
from tokeneconomizer.shell.programs import READERS, SEARCHERS

NOTHING, UNKNOWN, CHANGES, WAITS, PROBES = "nothing", "unknown", "changes", "waits", "probes"


_WAITING = word_set("sleep until wait watch while wait-on wait-for-it inotifywait")
# Their answer depends on something outside the project, which may be about to change.
_PROBING = word_set(
    "[ [[ test aws az curl dig docker gcloud gh glab grpcurl helm host http journalctl kill "
    "kubectl lsof mysqladmin nc netstat nslookup pg_isready pgrep pidof ping podman ps redis-cli "
    "ss ssh systemctl telnet wget"
)
_CHANGING = word_set("chmod chown cp install ln mkdir mv patch rm rmdir rsync tee touch unzip")
_CHANGING_WORDS = word_set(
    "--fix --in-place --write add am apply checkout cherry-pick ci clean fmt format install merge "
    "migrate pull rebase remove reset restart restore revert stash switch sync uninstall up"
)
_LOOKING = word_set(
    ": cd date df du echo env false file printenv printf pwd stat tree true type which"
)
_GIT_LOOKING = word_set("blame branch diff grep log ls-files rev-parse show status")


def of(command: str) -> str:
    line = parse(command)
    commands = line.commands
    if any(not _WAITING.isdisjoint((*simple.words[:1], simple.program)) for simple in commands):
        return WAITS
    for each in line.redirections:
        if ">" in each.operator and not (each.target.isdecimal() or each.target[:5] == "/dev/"):
            return CHANGES
    effects = {_of_simple(simple) for simple in commands}
    return next((effect for effect in (CHANGES, PROBES, UNKNOWN) if effect in effects), NOTHING)


def _of_simple(simple: Simple) -> str:
    in_place = simple.program in ("sed", "perl") and any(
        arg.startswith(("-i", "-pi", "--in-place")) for arg in simple.args
    )
    if in_place or simple.program in _CHANGING:
        return CHANGES
    if simple.program in _LOOKING | READERS | SEARCHERS or (
        simple.program == "git" and simple.subcommand in _GIT_LOOKING
    ):
        return NOTHING
    if not _CHANGING_WORDS.isdisjoint(simple.args):
        return CHANGES
    return PROBES if simple.program in _PROBING else UNKNOWN
