#!/bin/sh
# Builds the Python environment of a marketplace install. It holds the dependencies alone: the
# package runs from the plugin's folder. With --detach it returns at once, and logs to a file.
hooks=$(CDPATH='' cd "${0%/*}" && pwd) || exit 1
. "$hooks/locate.sh"
umask 077
mkdir -p "$environment" "$te_home/state" || exit 1

if [ "${1-}" = --detach ]; then
    # A session of its own, so that the work outlives a short `claude -p`.
    if command -v setsid >/dev/null; then apart=setsid; else apart='nohup'; set -m; fi
    "$apart" sh "$hooks/setup.sh" </dev/null >>"$te_home/state/setup.log" 2>&1 &
    exit 0
fi

# Away from the user's project, whose .python-version or uv.toml is not meant for us.
cd "$environment" || exit 1
waited=0
until mkdir lock 2>/dev/null; do
    holder=$(cat lock/pid 2>/dev/null)
    if [ -n "$holder" ] && kill -0 "$holder" 2>/dev/null; then
        [ "$waited" -lt 600 ] || { echo "Another set-up still holds $environment/lock."; exit 1; }
    elif [ "$waited" -gt 0 ]; then
        rm -rf lock || exit 1
    fi
    waited=$((waited + 1))
    sleep 1
done
echo $$ >lock/pid
trap 'rm -rf lock' EXIT
trap 'exit 1' HUP INT TERM
. "$hooks/locate.sh"
environment_is_current && exit 0
: >"$te_home/state/setup.log"

fail() {
    echo "$1"
    sh "$hooks/fault.sh" SessionStart environment_setup_failed </dev/null
    exit 1
}

is_new_enough() {
    "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_venv_python() {
    for python in "$environment/venv/bin/python" "$environment/venv/Scripts/python.exe"; do
        is_new_enough "$python" && return 0
    done
    return 1
}

make_venv() {
    for candidate in python3 python3.14 python3.13 python3.12 python3.11 python \
        /opt/homebrew/bin/python3 /usr/local/bin/python3 /usr/bin/python3 \
        "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[1-9]*/bin/python3; do
        is_new_enough "$candidate" && "$candidate" -I -m venv --clear venv && return 0
    done
    rm -rf venv
    command -v uv >/dev/null && uv venv --no-project --python '>=3.11' venv
}

{ find_venv_python && [ -f venv/made ]; } || { make_venv && find_venv_python && : >venv/made; } ||
    fail "Found no Python 3.11 or newer with venv. Install one, or uv, and start a new session."
"$python" -I -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
    <"$root/pyproject.toml" >requirements.txt || fail "Cannot read $root/pyproject.toml."
{ command -v uv >/dev/null &&
    uv pip install --quiet --compile-bytecode --python "$python" -r requirements.txt; } ||
    "$python" -I -m pip install --quiet --disable-pip-version-check --retries 2 -r requirements.txt ||
    fail "Could not install the dependencies. With the network back, start a new session."

cp "$root/pyproject.toml" pyproject.toml
# Written last, and whole: the hooks start to use the environment when this file appears.
printf '%s\n' "$python" >python.new && mv python.new python
cp python "$te_home/state/python"
