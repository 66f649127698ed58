# shellcheck shell=bash disable=SC2154
# Sourced by bash or zsh before each Bash call, after the lines that define __te_launch.
# Hooks cannot replace a failing command's output, but an EXIT trap can. Only builtins run
# here, so a command that succeeds starts no extra process.

# Sets __te_inode and __te_written from the kernel's notes on the shell's stdout.
__te_stdout() {
    local key value
    __te_inode='' __te_written=0
    while IFS=$' \t' read -r key value; do
        case $key in
            ino:) __te_inode=$value ;;
            pos:) __te_written=$value ;;
        esac
    done <"/proc/$$/fdinfo/1"
}

__te_exit() {
    # From 128 up, a signal ended the command: the host may be cancelling it.
    [[ $1 -gt 0 && $1 -lt 128 ]] && __te_stdout || return 0
    [[ $__te_inode == "$__te_first_inode" && $__te_written -ge 300 ]] || return 0
    __te_launch <<<"{$__te_session,\"shell\":$$,\"exit_code\":$1,\"inode\":$__te_first_inode}"
}

# An EXIT trap that is set already stays. This is no function, since zsh hides traps inside one.
if [[ -f /proc/$$/fd/1 && /proc/$$/fd/1 -ef /proc/$$/fd/2 && -c /dev/full ]] &&
    if [[ -n ${ZSH_VERSION-} ]]; then
        trap >|"$__te_scratch" && [[ $(<"$__te_scratch") != *EXIT* ]]
    else
        trap -p EXIT >/dev/full # fails if there is anything to print
    fi 2>/dev/null && __te_stdout 2>/dev/null && [[ -n $__te_inode ]]; then
    __te_first_inode=$__te_inode
    # The braces keep `set -x` quiet, and `|| :` keeps `set -e` from changing the exit code.
    trap '{ __te_exit $? || :; } 2>/dev/null' EXIT
fi
