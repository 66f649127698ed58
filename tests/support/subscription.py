"""The real host as on a subscription. It is given a made-up token, and no network but loopback."""

import json
import os
import runpy
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.support.host import Host
from tests.support.tools import ROOT, claude_bin, require

ENV = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up"}
_START = int(time.time())


def headers(five_hour, seven_day, **more):
    """Each window as its share used, and the seconds until it resets."""
    found = {"status": "allowed"} | more
    for name, (used, left) in (("5h", five_hour), ("7d", seven_day)):
        found |= {f"{name}-utilization": used, f"{name}-reset": _START + left}
    return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in found.items()}


def used_up(kind, left):
    """More for `headers`: this limit is used up, and resets in so many seconds."""
    return {"status": "rejected", "representative-claim": kind, "reset": _START + left}


def offline(scenario, top):
    """Runs `scenario(host)` in a network namespace of its own, and returns its JSON result."""
    sandbox = [require("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    where = [scenario.__code__.co_filename, scenario.__name__, top]
    done = subprocess.run(
        [*sandbox, sys.executable, "-m", __name__, *where],
        cwd=ROOT,
        env=os.environ | {"CLAUDE_BIN": claude_bin()},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _inside(file, name, top):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    print(json.dumps(runpy.run_path(file)[name](Host(Path(top)))))


if __name__ == "__main__":
    _inside(*sys.argv[1:])
