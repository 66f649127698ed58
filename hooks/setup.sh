#!/bin/sh
# Finds a Python with which set_up.py can build the plugin's environment, and waits for that.
# With --detach it does not wait, and exits with 0 if no set-up is needed, 3 if one has begun, and
# 4 if none can. It prints why none can, or why the last one failed. That goes into JSON as it is,
# and so holds no path, double quote or backslash. setup_windows.js does the same with no shell.
hooks=$(CDPATH='' cd "${0%/*}" && pwd) || exit 1
. "$hooks/locate.sh"
umask 077
mode=${1-}
system=$(usual uname -s)
cd "$hooks" || exit 1 # away from the user's project, whose .python-version is not meant for us

# A person who runs bin/te has seen the fault, and is in no session.
record() {
    [ -z "$mode" ] || /bin/sh "$hooks/no_python.sh" SessionStart "$1" </dev/null
}

give_up() {
    echo "$1 Run \`$2\`, then start a new session."
    record environment_missing
    exit 4
}

# Exits with 0 if this Python will do, and with 4 if all that it lacks is a way to install packages.
check() {
    "$@" -I set_up.py --check >/dev/null 2>&1
}

if [ -n "$python" ]; then
    check "$python"
    case $? in 0 | 4) exit 0 ;; esac
    [ -z "${TE_PYTHON-}" ] || {
        echo "Its Python is gone, or older than 3.11." \
            "Correct or unset TE_PYTHON, or run \`te install\` again."
        exit 4
    }
fi

# An installer may have put these where this process does not look.
PATH=$PATH:$HOME/.local/bin
[ "$system" != Darwin ] || PATH=$PATH:/opt/homebrew/bin:/usr/local/bin
for folder in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[1-9]*/bin; do PATH=$folder:$PATH; done

# Settled versions first: for the very newest, a dependency may have no wheel yet.
names='python3.13 python3.12 python3.11 python3.14 python3.15'
case $system in
    Darwin) ;; # python3 is Apple's stub, which opens a dialog, or a shim that may lead to it
    MINGW* | MSYS*) names="py $names python python3" ;;
    *) names="$names python3 python" ;;
esac
without_pip=
for name in $names; do
    set -- "$name"
    [ "$name" != py ] || set -- py -3
    check "$@"
    case $? in
        0) exec "$@" -I set_up.py ${mode:+--detach} ;;
        4) without_pip=${without_pip:-$name} ;;
    esac
done

if command -v uv >/dev/null; then
    if [ "$mode" = --detach ]; then
        # uv may take long to fetch a Python. A session of its own outlives a short `claude -p`.
        usual cat "$environment/failure" 2>/dev/null && usual rm "$environment/failure"
        apart=$(usual command -v setsid) || { apart=$(usual command -v nohup) && set -m; }
        "$apart" /bin/sh ./setup.sh --in-background </dev/null >/dev/null 2>&1 &
        exit 3
    fi
    unset UV_MANAGED_PYTHON UV_NO_MANAGED_PYTHON # uv refuses either beside the next
    export UV_PYTHON_PREFERENCE=only-managed     # else it would run Apple's stub too
    set -- uv run --quiet --no-project --python '>=3.11,<3.15' python -I set_up.py
    said=$("$@" --check 2>&1) && exec "$@" ${mode:+--detach}
    usual mkdir -p "$environment" "$te_home/state"
    printf '%s\n' "$said" | usual tee "$te_home/state/setup.log"
    echo "uv could not fetch Python. Run \`uv python install 3.13\` to see why." >"$environment/failure"
    record environment_setup_failed
    exit 1
fi

if [ -n "$without_pip" ] && command -v apt-get >/dev/null; then
    give_up "Its Python cannot install packages." "sudo apt install $without_pip-venv"
fi
case $system in
    MINGW* | MSYS*) mend='winget install Python.Python.3.13' ;;
    *) mend='curl -LsSf https://astral.sh/uv/install.sh | sh' ;; # a system's own may be too old
esac
[ "$system" != Darwin ] || ! command -v brew >/dev/null || mend='brew install python@3.13'
give_up "It found no Python 3.11 or newer${without_pip:+ with pip}." "$mend"
