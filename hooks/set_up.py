"""Runs tokeneconomizer/hook/environment.py, for a caller that may have found too old a Python."""

import os
import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(1)

root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
is_in_package = not os.path.isdir(os.path.join(root, "tokeneconomizer"))
sys.path.insert(0, os.path.dirname(os.path.dirname(root)) if is_in_package else root)

from tokeneconomizer.hook.environment import main  # noqa: E402

main()
