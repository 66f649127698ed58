# shellcheck shell=sh
# The real Claude Code, at the version that the tests pin and at a few old ones.
versions=$(.venv/bin/python -c 'from tests.support import tools
print(tools.TESTED_VERSION, *tools.OLD_HOSTS)')
for version in $versions; do
    folder=$TE_DEV_CACHE/host-$version
    [ -f "$folder/package-lock.json" ] && continue # npm writes it last
    npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund \
        "@anthropic-ai/claude-code@$version"
done
