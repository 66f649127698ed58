#!/bin/sh
# `fault.sh EVENT NAME` records a fault where Python cannot, and with it a prompt's one outcome.
hooks=${0%/*}
. "$hooks/locate.sh"
exec 2>/dev/null
umask 077
mkdir -p "$te_home/ledger" || exit 0
file=$te_home/ledger/unlocked.jsonl

session=${CLAUDE_CODE_SESSION_ID-}
input=$(cat)
if [ -z "$session" ]; then
    session=$(printf '%s' "$input" | head -c 400 |
        sed -n 's/.*"session_id": *"\([0-9a-fA-F-]*\)".*/\1/p')
fi
case $session in *[!0-9a-fA-F-]*) session= ;; esac
id=$(od -An -N9 -tx1 /dev/urandom | tr -d ' \n')
common="\"v\":1,\"ts\":$(date +%s),\"session\":\"$session\",\"project\":\"\""

records="{\"kind\":\"fault\",\"id\":\"${id}00\",$common,\"name\":\"$2\",\"event\":\"$1\",\"detail\":\"\"}"
if [ "$1" = UserPromptSubmit ]; then
    records="$records
{\"kind\":\"prompt\",\"id\":\"${id}01\",$common,\"outcome\":\"DIRECT SKIP\",\"reason\":\"fault\"}"
fi
# One write, which first ends a torn line.
[ -z "$(tail -c 1 "$file")" ] || records="
$records"
printf '%s\n' "$records" >>"$file"
