"""The detached import: `python -m tokeneconomizer.ledger.background [TRANSCRIPT ...]`."""

import os
import sys

from filelock import Timeout

from tokeneconomizer.base import files, locks, paths
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.ledger import index
from tokeneconomizer.ledger.ingest import Backlog


def main(transcripts: list[str]) -> None:
    if transcripts:
        index.use(lambda ledger: Backlog(ledger, find.of_sessions(transcripts)).take_in())
        return
    files.make_private_dir(paths.state_dir())
    try:
        with locks.held(os.path.join(paths.state_dir(), "import.lock"), 0):
            index.use(lambda ledger: Backlog(ledger).take_in())
    except Timeout:
        pass  # another one is at it


if __name__ == "__main__":
    main(sys.argv[1:])
