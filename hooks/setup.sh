#!/bin/sh
# Builds the Python environment of a marketplace install. It holds the dependencies alone: the
# package runs from the plugin's folder. With --detach it returns at once with SessionStart's
# reply, and goes on --in-background, where it logs to a file.
hooks=$(CDPATH='' cd "${0%/*}" && pwd) || exit 1
. "$hooks/locate.sh"
umask 077
mkdir -p "$environment" "$te_home/state" || exit 1

if [ "${1-}" = --detach ]; then
    if [ ! -x "$python" ]; then
        news="is setting itself up in the background. It is fully on from the next session."
        if [ -s "$environment/failure" ]; then
            news="is off, and is trying its set-up again. Last time: $(cat "$environment/failure")"
        fi
        printf '{"systemMessage":"TokenEconomizer %s"}\n' "$news"
    fi
    # A session of its own, so that the work outlives a short `claude -p`.
    if command -v setsid >/dev/null; then apart=setsid; else apart='nohup'; set -m; fi
    "$apart" sh "$hooks/setup.sh" --in-background </dev/null >>"$te_home/state/setup.log" 2>&1 &
    exit 0
fi

# Away from the user's project, whose .python-version or uv.toml is not meant for us.
cd "$environment" || exit 1
waited=0 misses=0
until mkdir lock 2>/dev/null; do
    holder=$(cat lock/pid 2>/dev/null)
    if [ -n "$holder" ] && kill -0 "$holder" 2>/dev/null; then
        misses=0
        [ "$waited" -lt 600 ] || { echo "Another set-up still holds $environment/lock."; exit 1; }
    else
        # One miss may be a holder that has not written its id yet.
        misses=$((misses + 1))
        if [ "$misses" -gt 2 ] || { [ "$misses" -gt 1 ] && ! rm -rf lock; }; then
            echo "Cannot write to $environment: the disk is full or read-only, or this is a sandbox."
            exit 1
        fi
    fi
    waited=$((waited + 1))
    sleep 1
done
echo $$ >lock/pid
trap 'rm -rf lock' EXIT
trap 'exit 1' HUP INT TERM
. "$hooks/locate.sh"
environment_is_current && exit 0
mode=${1-}
[ "$mode" != --in-background ] || : >"$te_home/state/setup.log"

# The next session's notice quotes the reason, which therefore holds no path, quote or backslash.
fail() {
    echo "$1" | tee failure
    [ "$mode" != --in-background ] ||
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

# Debian's Python, without python3-venv, cannot put pip in a venv, but its own pip can fill one.
venv_from() {
    is_new_enough "$1" || return 1
    if "$1" -I -c 'import ensurepip' 2>/dev/null; then
        "$1" -I -m venv --clear venv
    else
        "$1" -I -m pip --version >/dev/null 2>&1 && "$1" -I -m venv --clear --without-pip venv
    fi
}

make_venv() {
    # Settled versions first: for the very newest, a dependency may have no wheel yet.
    for candidate in python3.13 python3.12 python3.11 python3.14 python3 python \
        /opt/homebrew/bin/python3 /usr/local/bin/python3 /usr/bin/python3 \
        "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[1-9]*/bin/python3; do
        venv_from "$candidate" && return 0
    done
    rm -rf venv
    command -v uv >/dev/null && uv venv --no-project --python '>=3.11' venv
}

install_dependencies() {
    command -v uv >/dev/null &&
        uv pip install --quiet --compile-bytecode --python "$python" -r requirements.txt && return 0
    set -- install --quiet --disable-pip-version-check --retries 2 -r requirements.txt
    if "$python" -I -m pip --version >/dev/null 2>&1; then
        "$python" -I -m pip "$@"
    else
        base=$("$python" -I -c 'import sys; print(sys._base_executable)')
        "$base" -I -m pip --python "$python" "$@"
    fi
}

{ find_venv_python && [ -f venv/made ]; } || { make_venv && find_venv_python && : >venv/made; } ||
    fail "Found no Python 3.11 or newer with venv or pip. Install one (Debian: python3-venv), or uv."
"$python" -I -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
    <"$root/pyproject.toml" >requirements.txt || fail "Cannot read pyproject.toml. Reinstall."
install_dependencies || fail "Could not install the dependencies. Check the network and pip's settings."

# Written whole: the hooks start to use the environment when this file appears.
printf '%s\n' "$python" >python.new && mv python.new python || exit 1
cp python python.new && mv python.new "$te_home/state/python"
rm -f failure
: >"$(stamp)"
