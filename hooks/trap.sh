# shellcheck shell=bash disable=SC2154
# Sourced by bash or zsh before each Bash call, after the lines that define __te_launch.
# Hooks cannot replace a failing command's output, but an EXIT trap can. Only builtins run
# here, so a command that succeeds starts no extra process. Each is called as `\builtin NAME`,
# since the user or the command may have an alias or a function of that name.

# The mod sets this value for the host (claude/limits.py). The command is not to inherit it.
[[ ${BASH_MAX_OUTPUT_LENGTH-} != 149999 ]] || \builtin unset BASH_MAX_OUTPUT_LENGTH

# Sets __te_inode and __te_written from the kernel's notes on descriptor $1.
__te_look() {
    __te_notes=''
    IFS='' \builtin read -r -d '' __te_notes <"/proc/$$/fdinfo/$1" || \builtin :
    [[ $__te_notes == pos:*$'\nino:\t'* ]] || \builtin return 1
    __te_written=${__te_notes#pos:?} __te_inode=${__te_notes#*$'\nino:\t'}
    __te_written=${__te_written%%$'\n'*} __te_inode=${__te_inode%%$'\n'*}
}

__te_exit() {
    # From 128 up, a signal ended the command: the host may be cancelling it.
    [[ $1 -gt 0 && $1 -lt 128 ]] && __te_look 9 || \builtin return 0
    # The mod, where it runs, needs the trap only for an output that the host will cut.
    __te_least=300
    [[ ${TE_RESIDENT-} != "${CLAUDE_PID-}:"* ]] || __te_least=${__te_uncut-300}
    [[ $__te_inode == "$__te_first_inode" && $__te_written -ge $__te_least ]] || \builtin return 0
    __te_launch "{$__te_session,\"shell\":$$,\"exit_code\":$1,\"inode\":$__te_inode}"
}

# After these the trap could fail aloud, be echoed, or be traced into a file of the user's.
__te_is_risky() {
    __te_line=${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-}
    [[ $__te_line == *'ulimit -'* || $__te_line == *BASH_XTRACEFD* ]] && \builtin return 0
    [[ $__te_line == *[!n]'set -'* ]] || \builtin return 1 # not `unset`
    case $__te_line in
        *'set -o verbose'* | *[!n]'set -'[rv]* | *'set -'[eux]v* | *'set -'[eux][eux]v*) ;;
        *) \builtin return 1 ;;
    esac
}

# An EXIT trap that is set already stays. This is no function, since zsh hides traps inside one.
if [[ -f /proc/$$/fd/1 && /proc/$$/fd/1 -ef /proc/$$/fd/2 && -c /dev/full ]] && ! __te_is_risky &&
    if [[ -n ${ZSH_VERSION-} ]]; then
        \builtin trap >|"$__te_scratch" && [[ $(<"$__te_scratch") != *EXIT* ]]
    else
        \builtin trap -p EXIT >/dev/full # fails if there is anything to print
    fi 2>/dev/null && __te_look 1 2>/dev/null; then
    __te_first_inode=$__te_inode
    # Stdout moves to descriptor 9 (see claude/shell.py), so `set -x` and DEBUG traps print nothing.
    # `||` keeps `set -e` from changing the exit code.
    \builtin trap '{ __te_exit $? || \builtin :; } 2>/dev/null 9>&1 >/dev/null || \builtin :' EXIT
fi
