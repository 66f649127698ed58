"""A page's bytes as text, as a browser reads them."""

import re

from w3lib.encoding import html_to_unicode

_MARKUP = re.compile(rb"^[ \t]*<[!?a-zA-Z]", re.M)
_CONTENT_TYPE = re.compile(rb"^(?:< |  )?content-type:(.*)", re.M | re.I)


def decode(data: bytes) -> str:
    """`data` may start with the headers that curl or wget printed. The last response's count."""
    headers = _MARKUP.split(data, maxsplit=1)[0]
    content_type = [b"", *_CONTENT_TYPE.findall(headers)][-1]
    return html_to_unicode(content_type.decode("latin-1"), data)[1]
