"""Where a page came from, and whether its markup is likely the point. Imports nothing heavy."""

from tokeneconomizer.output.shell.command import ShellLine, Simple

# For each program: the short options that take a value, and the long ones whose value can look
# like an address.
_WITH_VALUE = {
    "curl": (
        "AbcCdDeEFHKmoPQrTtuUwxXyYz",
        "--cacert --capath --cert --config --connect-to --cookie --cookie-jar --data "
        "--data-binary --data-raw --data-urlencode --doh-url --dump-header --form --header "
        "--interface --json --key --noproxy --output --proxy --referer --resolve --socks5 "
        "--socks5-hostname --stderr --trace --user --user-agent --write-out",
    ),
    "wget": (
        "aABDeiIlOoPQRtTUwX",
        "--ca-certificate --execute --header --load-cookies --output-document --output-file "
        "--post-data --post-file --referer --save-cookies --user --user-agent",
    ),
}
_PRIVATE_NAMES = (
    *(".localhost", ".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp"),
    *(".private", ".test", ".home.arpa", ".svc"),
    *(".nip.io", ".sslip.io", ".localtest.me", ".lvh.me"),  # public names for one's own machine
)
_TAGS = ("<!doctype html", "<html", "<head", "<body")
HEAD_CHARS = 64_000  # a page's first tag is within this much of the output


class Source:
    """`may_redirect` is set where the page can have come from another address, unseen."""

    def __init__(self, url: str, *, may_redirect: bool = True) -> None:
        self.url = url if "://" in url else f"http://{url}"
        self.may_redirect = may_redirect

    @property
    def is_public_page(self) -> bool:
        """False for one's own servers and for source files, which are fetched for their markup."""
        scheme, _, rest = self.url.partition("://")
        host = host_of(self.url)
        is_file = host.startswith("raw.") or "/raw/" in rest.partition("?")[0]
        return scheme.lower() in ("http", "https") and is_public(host) and not is_file


def may_be_html(output: str) -> bool:
    head = output[:HEAD_CHARS].replace("\0", "").lower()  # UTF-16 has a NUL in every letter
    return any(tag in head for tag in _TAGS)


def of_command(line: ShellLine) -> Source | None:
    """The one address that the line fetches and prints, with no other program in between."""
    if len(line.real) != 1 or len(line.real[0]) != 1:
        return None
    fetch = line.real[0][0]
    if fetch.program not in _WITH_VALUE or fetch.has("--unix-socket", "--abstract-unix-socket"):
        return None
    addresses, letters = _arguments(fetch)
    if len(addresses) != 1:
        return None
    follows = fetch.program == "wget" or "L" in letters or fetch.has("--location")
    return Source(addresses[0], may_redirect=follows)


def of_arguments(arguments: dict[str, object]) -> Source | None:
    """The one address that a tool was called with."""
    addresses = {
        value.strip()
        for key, value in arguments.items()
        if isinstance(value, str) and (key == "url" or value.startswith(("http://", "https://")))
    }
    return Source(addresses.pop()) if len(addresses) == 1 else None


def host_of(url: str) -> str:
    authority = url.partition("://")[2]
    for end in "/?#\\":
        authority = authority.partition(end)[0]
    host = authority.rpartition("@")[2].lower()
    return host[1:].partition("]")[0] if host[:1] == "[" else host.partition(":")[0].rstrip(".")


def is_public(host: str) -> bool:
    """By the name alone: nothing is looked up. A name that the shell fills in is not known."""
    last = host.rpartition(".")[2]
    if ":" in host or last[:1].isdigit():
        import ipaddress

        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return False
        return (getattr(address, "ipv4_mapped", None) or address).is_global
    is_name = all(c.isalnum() or c in "-._" for c in host)
    return is_name and "." in host and not f".{host}".endswith(_PRIVATE_NAMES)


def _arguments(fetch: Simple) -> tuple[list[str], str]:
    """The operands that are addresses, and the letters of the short options."""
    short, long = _WITH_VALUE[fetch.program]
    addresses, letters, is_value = [], "", False
    for word in fetch.args:
        if is_value:
            is_value = False
        elif word.startswith("--url="):
            addresses.append(word.partition("=")[2])
        elif word.startswith("--"):
            is_value = word in long.split()
        elif word.startswith("-"):
            end = next((n for n, letter in enumerate(word) if letter in short), len(word))
            letters += word[1:end]
            is_value = end == len(word) - 1
        elif any(c in word for c in ".:/$") or word == "localhost":
            is_number = word.replace(".", "", 1).isdecimal()
            addresses += [] if is_number else [word]
    return addresses, letters
