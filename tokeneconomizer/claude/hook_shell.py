"""The shell in which the host runs a command hook or the status line.

That is /bin/sh, and on Windows Git Bash or, failing that, PowerShell.
"""

import os
import re
import shutil
import sys

from tokeneconomizer.base.errors import UserError

MAY_BE_POWERSHELL = sys.platform == "win32"


def command(posix: str, powershell: str) -> str:
    """One line for whichever shell this machine has, then or later. hooks.json has the same form.

    To sh, the first words are the empty command, and all from `#>` on is a comment. To PowerShell
    they add two strings, and all between `<#` and `#>` is a comment. Neither has to load anything.
    """
    if not MAY_BE_POWERSHELL:
        return posix
    return rf"""':' + "\" <#"; {posix}; exit 0 #> >$null; {powershell}; exit 0"""


def powershell_words(*words: str) -> str:
    """A call of a program. PowerShell takes typographic quotes for plain ones."""
    return " ".join(["&", *("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in words)])


def arguments(line: str) -> list[str]:
    """What starts the shell that the host would choose, with this line."""
    if not MAY_BE_POWERSHELL:
        return ["/bin/sh", "-c", line]
    beside_git = os.path.dirname(os.path.dirname(shutil.which("git") or ""))
    gits = (r"C:\Program Files\Git", r"C:\Program Files (x86)\Git", beside_git)
    bashes = [os.path.join(git, "bin", "bash.exe") for git in gits if git]
    for bash in (os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *bashes):
        if os.path.isfile(bash):
            return [bash, "-c", line]
    if not (found := shutil.which("pwsh") or shutil.which("powershell")):
        raise UserError("the hooks need Git Bash or PowerShell, and neither is on PATH")
    line = line.replace("${CLAUDE_PLUGIN_ROOT}", "${env:CLAUDE_PLUGIN_ROOT}")
    return [found, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command", line]
