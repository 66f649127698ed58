"""The process that hooks/launch.sh starts, as `python -I -S`."""

import os
import sys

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


def main(event_name: str) -> None:
    if sys.flags.no_site:
        sys.meta_path.append(_SitePackagesOnDemand)  # type: ignore[arg-type]
    # Anything else on stdout would reach the model, so only the reply gets the real one.
    reply_pipe = os.dup(1)
    os.dup2(2, 1)

    def read_event() -> events.Event:
        return events.parse(event_name, sys.stdin.buffer.read(events.MAX_INPUT_BYTES + 1))

    reply = boundary.run(event_name, read_event)
    # The launcher takes the quotes off plain text. They show that it is whole.
    written = f'"{reply[replies.PLAIN]}"' if replies.PLAIN in reply else jsonlite.dumps(reply)
    try:
        with open(reply_pipe, "wb") as pipe:
            pipe.write(written.encode())
    finally:
        # Status 0 tells the launcher that the records are written. Skipping clean-up saves time.
        os._exit(0)
