# shellcheck shell=sh
# The real Claude Code, at the version that the tests pin.
version=$(.venv/bin/python -c 'from tokeneconomizer.host.program import TESTED_VERSION as v; print(v)')
folder=$TE_DEV_CACHE/host-$version
[ -d "$folder/node_modules/@anthropic-ai/claude-code" ] && exit 0
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund \
    "@anthropic-ai/claude-code@$version"
