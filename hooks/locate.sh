# shellcheck shell=sh disable=SC2034,SC2154
# Sourced with $hooks set. Finds the package ($code) and its interpreter ($python), with no process.
root=$hooks/..
if [ -f "$root/tokeneconomizer/__init__.py" ]; then code=$root; else code=$root/../..; fi

# The same folder as tokeneconomizer/base/paths.py; a test keeps the two equal.
case ${TE_HOME-} in
    \~ | \~/*) te_home=$HOME${TE_HOME#?} ;;
    /* | ?:*) te_home=$TE_HOME ;;
    ?*) te_home=$PWD/$TE_HOME ;;
    *)
        case ${XDG_DATA_HOME-} in
            /*) te_home=$XDG_DATA_HOME ;;
            *) te_home=$HOME/.local/share
               [ -d /System/Library/CoreServices ] && te_home="$HOME/Library/Application Support" ;;
        esac
        # shellcheck disable=SC3028 # the sh of Git for Windows is bash
        case ${OSTYPE-} in msys* | cygwin*) te_home=${LOCALAPPDATA:-$te_home} ;; esac
        te_home=$te_home/tokeneconomizer ;;
esac
# Saves Python the import of platformdirs, and stays true after a `cd`.
export TE_HOME="$te_home"

# The host deletes CLAUDE_PLUGIN_DATA with the plugin, which suits the environment, not the ledger.
environment=${CLAUDE_PLUGIN_DATA:-$te_home/state}/environment
python=${TE_PYTHON-}
# Any environment that is built will do, whether for the plugin or for bin/te.
for note in "$environment/python" "$te_home/state/python"; do
    if [ -z "$python" ] && [ -f "$note" ]; then
        IFS= read -r python <"$note"
        [ -x "$python" ] || python=
    fi
done

# From a read-only folder, Python would compile the package anew on each call.
bytecode=
if [ ! -w "$code/tokeneconomizer" ] && [ ! -d "$code/tokeneconomizer/__pycache__" ]; then
    [ -d "$te_home/state" ] && bytecode=$te_home/state/bytecode
fi

# Runs a program such as grep, which the PATH of Git for Windows may lack.
usual() {
    PATH=$PATH:/usr/bin:/bin command "$@"
}
