"""The built-in `filter` method: curl, and then the web filter's whole Markdown with its note.

The hook leaves loopback and private hosts alone. Here they are converted like any other.
"""

import subprocess
import sys

from tokeneconomizer.output import pages
from tokeneconomizer.output.decision import unchanged
from tokeneconomizer.output.options import ORIGINAL_PATH
from tokeneconomizer.output.web import source

CURL = ("curl", "-q", "--silent", "--show-error", "--location", "--fail-with-body", "--globoff")


def main(url: str) -> int:
    done = subprocess.run([*CURL, url], stdout=subprocess.PIPE, check=False)
    data = done.stdout
    if source.may_be_html(data[: source.HEAD_CHARS].decode(errors="replace")):
        passed, origin = unchanged("small", len(data)), source.Source(url)
        page = pages.judge(passed, origin, data, ORIGINAL_PATH, room=len(data), may_outline=False)
        data = page.whole.encode(errors="replace") if page and page.whole else data
    sys.stdout.buffer.write(data)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
