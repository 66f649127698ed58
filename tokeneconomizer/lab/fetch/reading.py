"""A response as the scorer reads it, whether it is HTML, Markdown, JSON or plain text.

It shares no code with the filter, which is one of the methods that it judges.
"""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import orjson

from tokeneconomizer.base.text import decode

_HTML = re.compile(r"\s*<(?:!doctype|!--|\?xml|[a-z][a-z\d]*[\s>])", re.I)
_UNSEEN = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|em|strong|span|code|sup|sub|u|mark)\b[^<>]*>", re.I)
_TAG = re.compile(r"<[/!?a-zA-Z][^<>]*>")
_VALUE = r"""\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"""
_ANCHOR = re.compile(
    rf"<a\s[^<>]*?\bhref{_VALUE}[^<>]*>((?:(?!</?a[\s>]).){{0,5000}})", re.I | re.S
)
_ATTRIBUTE = re.compile(rf"\b(?:href|src|poster|action){_VALUE}", re.I)
_TARGET = r"\]\(<?((?:[^()\s<>]|\([^()\s]*\))++)"
_MARKDOWN_LINK = re.compile(rf"(?<!!)\[((?:[^\[\]]|\[[^\[\]]{{0,500}}\]){{0,500}}){_TARGET}")
_BARE_URL = re.compile(r"https?://[^\s<>\"'`\]|]+")
_NAME_KEYS, _URL_KEYS = ("name", "title", "text", "label"), ("url", "href", "link", "html_url")
# Han, kana, Bopomofo and Hangul. After NFKC, no half-width or compatibility form is left.
_CJK = (
    "\u1100-\u11ff\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3105-\u312f"
    "\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
# `\w` leaves out combining marks, which would cut a Hindi or Thai word into pieces.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}](?:[^\W_{_CJK}]|[{_MARKS}])*")
_INLINE_TARGET = re.compile(r"\]\((?:[^()\n]|\([^()\n]*\))*+\)")
_DEFINED_TARGET = re.compile(r"^ {0,3}\[[^\]\n^]+\]: *\S*[/#.]\S*(?: +\".*\")? *\r?$", re.M)
_AUTOLINK = re.compile(r"<https?://[^\s<>]*>")


class Link(NamedTuple):
    name: str
    address: str


class FetchedPage:
    def __init__(self, data: bytes, url: str) -> None:
        self.raw = decode(data, "replace")
        self.url = url

    @cached_property
    def json(self) -> Any:
        """None unless the response is a JSON object or array."""
        try:
            return orjson.loads(self.raw) if self.raw.lstrip()[:1] in ("{", "[") else None
        except ValueError:
            return None

    @cached_property
    def decoded(self) -> str:
        """As it came, but with JSON's escapes undone."""
        if self.json is None:
            return self.raw
        pairs = ((key, value) for key, value in leaves(self.json) if value is not None)
        return "\n".join(f"{key}: {value}" if key else str(value) for key, value in pairs)

    @cached_property
    def text(self) -> str:
        """What a reader sees: no tags, scripts or link targets."""
        is_html = _HTML.match(self.raw)
        return visible(self.raw) if is_html else html.unescape(without_targets(self.decoded))

    @cached_property
    def _plain(self) -> str:
        return _plain(self.text)

    def says(self, phrase: str) -> bool:
        """Whole words, whatever their case, spacing and emphasis: 12 is not in 120 or 12.5."""
        wanted = _plain(phrase)
        if not wanted:
            return phrase in self.text
        start = r"(?<![a-z\d])(?<!\d[.,](?=\d))" if re.match(r"[a-z\d]", wanted) else ""
        end = r"(?![a-z\d]|(?<=\d)[.,]\d)" if re.match(r"[a-z\d]", wanted[-1]) else ""
        return bool(re.search(start + re.escape(wanted) + end, self._plain))

    def links(self) -> list[Link]:
        found = [
            (visible(m[4]), m[1] or m[2] or m[3] or "") for m in _ANCHOR.finditer(self.decoded)
        ]
        found += _MARKDOWN_LINK.findall(self.decoded)
        for record in objects(self.json):
            name, address = (_first_text(record, keys) for keys in (_NAME_KEYS, _URL_KEYS))
            found += [(name, address)] if address else []
        return [Link(_plain(without_targets(name)), self.absolute(to)) for name, to in found]

    def addresses(self) -> set[str]:
        found = ["".join(groups) for groups in _ATTRIBUTE.findall(self.decoded)]
        found += re.findall(_TARGET, self.decoded)
        for bare in _BARE_URL.findall(self.decoded):
            found += [bare, bare.rstrip(".,;:!?)*")]
        found += [v for _, v in leaves(self.json) if isinstance(v, str) and v.startswith("/")]
        return {self.absolute(address) for address in found}

    def absolute(self, address: str) -> str:
        """One spelling for each address: whole, unescaped, and without its fragment."""
        try:
            parts = urlsplit(urljoin(self.url, address.strip().replace("&amp;", "&")))
        except ValueError:
            return ""
        whole = parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/", fragment="")
        return unquote(whole.geturl())


def visible(markup: str) -> str:
    return html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", _UNSEEN.sub(" ", markup))))


def objects(value: Any) -> Iterator[dict[str, Any]]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value in order, with the nearest key above it."""
    waiting = [("", value)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(key, item) for item in reversed(value)]
        else:
            yield key, value


def _first_text(record: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((record[key] for key in keys if isinstance(record.get(key), str)), "")


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[*`\[\]\\]", "", folded(text)).replace("|", " ").split())


class Overlap(NamedTuple):
    recall: float
    precision: float
    f1: float


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def without_targets(text: str) -> str:
    """Markdown links and images keep their text, and lose their address."""
    return _AUTOLINK.sub("", _DEFINED_TARGET.sub("", _INLINE_TARGET.sub("]", text)))


def words(text: str) -> list[str]:
    return _WORD.findall(folded(without_targets(text)))


def overlap(response: str, reference: str) -> Overlap:
    """A word counts as often as it is in both."""
    got, wanted = Counter(words(response)), Counter(words(reference))
    shared = (got & wanted).total()
    if not shared:
        return Overlap(0.0, 0.0, 0.0)
    recall, precision = shared / wanted.total(), shared / got.total()
    return Overlap(recall, precision, 2 * recall * precision / (recall + precision))
