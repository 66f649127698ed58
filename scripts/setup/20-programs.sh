# shellcheck shell=sh
# Programs that the tests drive. Each is named like its Debian package, but for bwrap.
missing=
for program in git npm tmux zsh curl make chromium socat bwrap shellcheck; do
    command -v "$program" >/dev/null || missing="$missing $program"
done
[ -z "$missing" ] && exit 0
missing=$(echo "$missing" | sed 's/bwrap/bubblewrap/')
if ! command -v apt-get >/dev/null; then
    echo "The tests need these programs; install them and run again:$missing" >&2
    exit 1
fi
[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
