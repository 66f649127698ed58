"""Headless Chromium on a local file, with its own traffic switched off."""

import os
import subprocess
import tempfile

from tests.support.tools import require

_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def chromium(page, *options, dark=False):
    with tempfile.TemporaryDirectory() as profile:
        command = [require("chromium"), "--headless", "--disable-gpu", "--hide-scrollbars", *_QUIET]
        command += ["--no-sandbox"] * (os.geteuid() == 0)  # as root it does not start otherwise
        command += [f"--user-data-dir={profile}", "--enable-logging=stderr", *options]
        command += [f"--blink-settings=preferredColorScheme={0 if dark else 1}", page.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)


def framed(page, width, height):
    """A page that shows this one at a size. Chromium's own window is never as narrow as a phone."""
    frame = page.with_name(f"framed-{page.name}")
    size = f"width:{width}px; height:{height}px; border:0; position:absolute; top:0; left:0"
    frame.write_text(f'<!doctype html><iframe src="{page.name}" style="{size}"></iframe>')
    return frame
