# shellcheck shell=sh disable=SC2034,SC2154
# Sourced with $hooks set. Finds the package ($code) and its interpreter ($python), with no process.
root=$hooks/..
if [ -f "$root/tokeneconomizer/__init__.py" ]; then code=$root; else code=$root/../..; fi

# The same folder as tokeneconomizer/base/paths.py; a test keeps the two equal.
case ${TE_HOME-} in
    \~/*) te_home=$HOME/${TE_HOME#??} ;;
    ?*) te_home=$TE_HOME ;;
    *)
        case ${XDG_DATA_HOME-} in
            /*) te_home=$XDG_DATA_HOME ;;
            *) te_home=$HOME/.local/share
               [ -d /System/Library/CoreServices ] && te_home="$HOME/Library/Application Support" ;;
        esac
        te_home=${LOCALAPPDATA:-$te_home}/tokeneconomizer
        # Saves Python the import of platformdirs.
        export TE_HOME="$te_home" ;;
esac

# The host deletes CLAUDE_PLUGIN_DATA with the plugin, which suits the environment, not the ledger.
environment=${CLAUDE_PLUGIN_DATA:-$te_home/state}/environment
python=${TE_PYTHON-}
if [ -z "$python" ] && [ -f "$environment/python" ]; then
    IFS= read -r python <"$environment/python"
fi

environment_is_current() {
    [ -x "$python" ] && cmp -s "$root/pyproject.toml" "$environment/pyproject.toml"
}
