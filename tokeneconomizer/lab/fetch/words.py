"""Unordered word overlap between a response and its reference text."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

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
