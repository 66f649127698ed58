"""The process that hooks/launch.sh starts for one command hook, as `python -I -S`."""

import os
import sys
from io import BufferedWriter

from tokeneconomizer.base import jsonlite
from tokeneconomizer.claude import events, replies
from tokeneconomizer.hook import boundary


class _SitePackagesOnDemand:
    """Most calls need the standard library alone, so `site` runs at the first import it lacks."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> object:
        import site
        from importlib.machinery import PathFinder

        if path is not None:
            return None
        sys.meta_path.remove(cls)  # type: ignore[arg-type]
        site.main()
        site.addsitedir(site.getusersitepackages())  # `pip install --user`
        return PathFinder.find_spec(name)


def prepare_process() -> BufferedWriter:
    """Returns the real stdout. Only replies may reach it, so all else goes to stderr."""
    if sys.version_info < (3, 11):  # noqa: UP036  # TE_PYTHON may name one, which would half work
        sys.exit(1)
    if sys.flags.no_site:
        sys.meta_path.append(_SitePackagesOnDemand)  # type: ignore[arg-type]
    reply_pipe = os.dup(1)
    os.dup2(2, 1)
    return open(reply_pipe, "wb")


def main(event_name: str) -> None:
    reply_pipe = prepare_process()

    def read_event() -> events.Event:
        return events.parse(event_name, sys.stdin.buffer.read(events.MAX_INPUT_BYTES + 1))

    reply = boundary.run(event_name, read_event)
    # The launcher takes the quotes off plain text. They show that it is whole.
    written = f'"{reply[replies.PLAIN]}"' if replies.PLAIN in reply else jsonlite.dumps(reply)
    try:
        with reply_pipe:
            reply_pipe.write(written.encode())
    finally:
        # Status 0 tells the launcher that the records are written. Skipping clean-up saves time.
        os._exit(0)
