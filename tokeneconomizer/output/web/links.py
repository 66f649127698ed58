"""Link addresses that can be fetched as they stand."""

from urllib.parse import urljoin, urlsplit

from tokeneconomizer.output.web.response import Response
from tokeneconomizer.output.web.source import Source
from tokeneconomizer.output.web.tree import Document

_ESCAPED = str.maketrans({" ": "%20", "(": "%28", ")": "%29", "\n": "", "\r": "", "\t": ""})
_NOWHERE = ("#", "javascript:", "data:", "blob:")


class Links:
    """A relative link stays as it was written where the page's own address is in doubt."""

    def __init__(self, source: Source, response: Response, document: Document) -> None:
        address = source.url
        for location in response.redirects:
            address = _joined(address, location)
        self._knows_host = self._knows_folder = True
        if source.may_redirect and not response.has_headers:
            claimed = _joined(address, document.canonical) if document.canonical else ""
            if claimed.rstrip("/") == address.rstrip("/"):
                address = claimed
            else:
                self._knows_host = not claimed or _origin(claimed) == _origin(address)
                # `/docs` is as likely to have become `/docs/` as not.
                self._knows_folder = not claimed and address.endswith(("/", ".html", ".htm"))
        if "://" in document.base:
            self._knows_host = self._knows_folder = True
        self._base = _joined(address, document.base)
        self._origin = _origin(self._base)

    def resolve(self, href: str) -> str:
        """Empty for a link that leads to no other page."""
        href = href.strip()
        if not href or href.lower().startswith(_NOWHERE):
            return ""
        if href.startswith("/") and not href.startswith("//"):
            href = self._origin + href if self._knows_host else href
        elif "://" not in href[:10] and (self._knows_folder or href.startswith("//")):
            href = _joined(self._base, href)
        return href.translate(_ESCAPED)


def _joined(base: str, href: str) -> str:
    try:
        parts = urlsplit(base)
        plain = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()  # no password
        return urljoin(plain, href)
    except ValueError:
        return href


def _origin(url: str) -> str:
    return _joined(url, "/").removesuffix("/")
