# shellcheck shell=sh
# From conda-forge: the shell of a Windows with no Git, and the Python that macOS comes with.
.venv/bin/python -m tests.support.other_platforms
