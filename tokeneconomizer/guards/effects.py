"""What a shell command does to the question "should the same failure be expected again?"."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.guards import harmless
from tokeneconomizer.output.shell.command import Simple, parse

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


def of(command: str) -> str:
    commands = parse(command).commands
    if any(not _WAITING.isdisjoint((*simple.words[:1], simple.program)) for simple in commands):
        return WAITS
    if harmless.redirects(command):
        return CHANGES
    doers = harmless.doers(command)
    if any(map(_surely_changes, doers)):
        return CHANGES
    if any(simple.program in _PROBING for simple in commands):
        return PROBES
    return UNKNOWN if doers or harmless.shell_acts(command) else NOTHING


def _surely_changes(simple: Simple) -> bool:
    in_place = simple.program in ("sed", "perl") and any(
        arg.startswith(("-i", "-pi", "--in-place")) for arg in simple.args
    )
    return in_place or simple.program in _CHANGING or not _CHANGING_WORDS.isdisjoint(simple.args)
