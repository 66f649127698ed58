"""The resident process, with one fault: `spoiled_resident.py MARK EVENT HOW`.

It happens once, at the first EVENT, and making the folder MARK tells that it has.
"""

import os
import sys
import time

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", ".."))

from tokeneconomizer.hook import resident

MARK, EVENT, HOW = sys.argv[1:]
run = resident._run


def spoiled(pipe, header, body):
    if header["event"] != EVENT or os.path.exists(MARK):
        return run(pipe, header, body)
    os.mkdir(MARK)
    if HOW.endswith("after its work"):
        run(pipe, header, body)
    if HOW.startswith("dies"):
        os._exit(1)
    if HOW.startswith("garbles"):
        pipe._outgoing.write(b"nonsense\n")
        pipe._outgoing.flush()
    return time.sleep(120)


resident._run = spoiled
resident.main()
