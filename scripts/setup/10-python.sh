# shellcheck shell=sh
# The project and its development tools, in .venv.
cmp -s pyproject.toml .venv/pyproject.toml && exit 0
"${PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet --editable '.[dev]'
cp pyproject.toml .venv/pyproject.toml
