#!/bin/sh
# `no_python.sh EVENT [FAULT]` is all that a command hook does where Python cannot: it records a
# prompt's one outcome and any fault. Unless the mod has, it also starts the set-up and says so.
hooks=${0%/*}
. "$hooks/locate.sh"
exec 2>/dev/null
umask 077
file=$te_home/ledger/unlocked.jsonl

input=$(usual cat)
session=${CLAUDE_CODE_SESSION_ID:-$(printf '%s' "$input" | usual head -c 400 |
    usual sed -n 's/.*"session_id": *"\([0-9a-fA-F-]*\)".*/\1/p')}
case $session in *[!0-9a-fA-F-]*) session= ;; esac
export CLAUDE_CODE_SESSION_ID="$session"
whose="\"session\":\"$session\",\"project\":\"\""

record() {
    usual mkdir -p "${file%/*}"
    id=$(usual od -An -N10 -tx1 /dev/urandom | usual tr -d ' \n')
    line="{\"kind\":\"$1\",\"id\":\"$id\",\"v\":1,\"ts\":$(usual date +%s),$whose,$2}"
    # One write, which first ends a torn line.
    [ -z "$(usual tail -c 1 "$file")" ] || line="
$line"
    printf '%s\n' "$line" >>"$file"
}

session_has() {
    [ -n "$session" ] && usual grep -qF "$whose,$1" "$file"
}

reason=no_python
if [ -n "${2-}" ]; then
    reason=fault
    session_has "\"name\":\"$2\"" || record fault "\"name\":\"$2\",\"event\":\"$1\",\"detail\":\"\""
fi
[ "$1" = UserPromptSubmit ] || exit 0

outcome='DIRECT SKIP' reply=
session_has '"outcome"' || reply='"systemMessage"'
# As in hook/slash_command.py: other front ends would not show why the prompt was blocked.
case $input in *'"prompt":"/tokeneconomizer'[\ :\"]*)
    outcome=BYPASS reason=slash_command
    case ${CLAUDE_CODE_ENTRYPOINT-} in cli | sdk-cli) reply='"decision":"block","reason"' ;; esac ;;
esac
record prompt "\"outcome\":\"$outcome\",\"reason\":\"$reason\""

case ${TE_TOLD-} in "${CLAUDE_PID-}:"*) exit 0 ;; esac
[ -n "$reply" ] || exit 0
cause=$(/bin/sh "$hooks/setup.sh" --detach </dev/null)
case $?$cause in
    3) news='is setting itself up in the background, and starts when that has ended.' ;;
    3?*) news="is trying its set-up again in the background. Last time: $cause" ;;
    4?*) news="is off. $cause" ;;
    *) exit 0 ;;
esac
printf '{%s:"TokenEconomizer %s"}\n' "$reply" "$news"
