"""The bytes of an XML report."""

import re
from xml.etree.ElementTree import Element, indent, tostring

# XML cannot hold these, even as references, and ElementTree writes them as they are.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def serialize(root: Element) -> bytes:
    indent(root)
    text = _ILLEGAL.sub(lambda found: ascii(found[0])[1:-1], tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
