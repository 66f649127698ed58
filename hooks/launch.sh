#!/bin/sh
# Runs one hook event: `launch.sh EVENT`. Whatever happens, it prints a whole reply or nothing.
# launch.ps1 does the same where the host's shell is PowerShell.
case ${TE_DISABLE-} in '' | 0 | false) ;; *) exit 0 ;; esac
# The mod's Python has answered this prompt (classic.js). The events of a step check that in
# hooks.json, which spares each a shell.
[ "$1${TE_PROMPT-}" = "UserPromptSubmit${CLAUDE_PID-}: answered " ] && exit 0
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
. "$hooks/locate.sh"

# It failed at this prompt, but perhaps only after it had logged the outcome.
case $1${TE_PROMPT-} in "UserPromptSubmit${CLAUDE_PID-}: "?*)
    id=${TE_PROMPT#* } ledger=$te_home/ledger
    usual grep -qsF "${id% }" "$ledger/$(usual date -u +%Y-%m).jsonl" "$ledger"/unlocked*.jsonl &&
        exit 0 ;;
esac

# With both installs, the one that `te install` put in the user's settings runs.
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
if [ "${2-}" != installed ] && [ -f "$config/skills/tokeneconomizer/launcher" ]; then
    IFS= read -r other <"$config/skills/tokeneconomizer/launcher"
    [ -f "$other" ] && usual grep -qs "launch.sh'* $1 installed" "$config/settings.json" && exit 0
fi

if command -v "$python" >/dev/null; then
    # The host's paths are UTF-8, whatever the locale.
    reply=$("$python" -I -S -X utf8 -X "pycache_prefix=$bytecode" -c 'import sys
sys.path.append(sys.argv[1])
from tokeneconomizer.hook.main import main; main(sys.argv[2])' "$code" "$1" 2>/dev/null)
    case $?$reply in
        '0{}') exit 0 ;;
        '0"'*'"') reply=${reply#?}; printf '%s\n' "${reply%?}"; exit 0 ;; # plain text
        '0{'*'}') printf '%s\n' "$reply"; exit 0 ;;
    esac
    /bin/sh "$hooks/no_python.sh" "$1" environment_broken
elif [ -n "$python" ]; then
    /bin/sh "$hooks/no_python.sh" "$1" environment_missing
elif [ "$1" = UserPromptSubmit ]; then
    /bin/sh "$hooks/no_python.sh" "$1"
fi
exit 0
