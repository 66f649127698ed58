"""Where `te` starts. The status line runs after every message, and so does without click."""

import os
import sys

from tokeneconomizer.base import process


def main() -> None:
    process.collect_less()
    if sys.argv[1:] == ["statusline"] and sys.getfilesystemencoding() == "utf-8":
        from tokeneconomizer.report import statusline

        sys.stdout.buffer.write(f"{statusline.from_stdin()}\n".encode())
        return
    if process.built_environment() and not os.environ.get("TE_IN_HOOK"):  # a session renews it
        _renew_environment()
    from tokeneconomizer.cli import main as every_command

    every_command.main()


def _renew_environment() -> None:
    from tokeneconomizer.hook import dependencies

    if folder := dependencies.outdated():
        from pathlib import Path

        from tokeneconomizer.hook import environment

        environment.build_now(Path(folder))  # if that fails, most commands still work
