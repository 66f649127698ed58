"""Which server gets the prompts: the one that the user set, or else Ollama on this machine."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.settings.sections import Routing

OLLAMA_PORT = 11434
_ANY_ADDRESS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    path: str = ""
    key: str = field(default="", repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}{self.path}"

    @property
    def is_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def current(chosen: Routing) -> Address:
    if not chosen.server.strip():
        return parse(os.environ.get("OLLAMA_HOST", ""), "OLLAMA_HOST")
    variable = chosen.api_key_variable.strip()
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not (key and key.isascii() and key.isprintable()):
        # The setting is not repeated: someone may have put the key itself there.
        raise Fault(
            "server_invalid",
            "the variable that routing.api_key_variable names holds no key; export the key in it",
        )
    return parse(chosen.server, "routing.server", key)


def parse(written: str, source: str, key: str = "") -> Address:
    """Read an address as Ollama does: `host:port`, `:port`, a host or a URL, padded or quoted."""
    scheme, has_scheme, rest = written.strip().strip("\"'").strip().rpartition("://")
    scheme = scheme.lower() or "http"
    if rest.count(":") > 1 and "[" not in rest and "@" not in rest:
        rest = f"[{rest}]"  # a bare IPv6 address
    try:
        parts = urlsplit(f"//{rest}")
        usual = {"http": 80, "https": 443}[scheme]
        port = parts.port if parts.port is not None else usual if has_scheme else OLLAMA_PORT
        plain = rest.isascii() and rest.isprintable() and not any(c in rest for c in " @?#")
        if not (plain and port):
            raise ValueError
    except (ValueError, KeyError):
        raise Fault(
            "server_invalid",
            f"{source} is not an address; write it like 127.0.0.1:11434 or http://host:8080/v1, "
            "with no password in it",
        ) from None
    host = parts.hostname or ""
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/api")
    return Address(scheme, _ANY_ADDRESS.get(host, host), port, path, key)
