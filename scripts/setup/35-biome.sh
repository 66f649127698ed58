# shellcheck shell=sh
# The linter and formatter of the mod's JavaScript.
version=2.6.11
folder=$TE_DEV_CACHE/biome
grep -qs "\"$version\"" "$folder/package-lock.json" && exit 0
npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund \
    "@biomejs/biome@$version"
