"""Tells the mod how much of a command's output the host is to read.

Of a failure the host sends the two ends of what it has read. Reading on makes them the true ends.
"""

from tokeneconomizer import settings
from tokeneconomizer.hook.call import Call
from tokeneconomizer.host import limits
from tokeneconomizer.settings.sections.compression import Compression


def handle(call: Call) -> None:
    chosen = settings.get(Compression)
    if chosen.enabled and chosen.failing_commands:
        call.send({"value": str(limits.RAISED_READ_BYTES)})
