"""An empty PAdES signature field, added to Typst's PDF as one incremental update.

pyHanko could add it, but importing pyHanko takes longer than all the rest of a verification, and
its update has a random id. This reads only what Typst has just written, never a stranger's file.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from crucible_core.evidence.report.phrases import in_utc

SIGNATURE_BYTES = 16_384
"""Room for the signature and its chain of certificates."""

_RANGE_WIDTH = 48
_XREF_ENTRY = 20


@dataclass(frozen=True)
class Unsigned:
    """A PDF on either side of its signature's /Contents: the bytes that the signature covers."""

    before: bytes
    after: bytes

    def holding(self, signature: bytes) -> bytes:
        digits = signature.ljust(SIGNATURE_BYTES, b"\0").hex().encode()
        return b"%s<%s>%s" % (self.before, digits, self.after)


def with_signature_field(pdf: bytes, signer: str, at: datetime) -> Unsigned:
    table = _number(rb"startxref\s+(\d+)", pdf[-40:])
    trailer = _dictionary(pdf[pdf.rindex(b"trailer") :])
    root, field = _number(rb"/Root (\d+)", trailer), _number(rb"/Size (\d+)", trailer)
    signature = field + 1
    catalog = _object(pdf, table, root)
    pages = _object(pdf, table, _number(rb"/Pages (\d+)", catalog))
    # Links, and so an /Annots of Typst's, are only in the contents, never on the last page.
    page = _number(rb"(\d+) 0 R\s*\]", pages)
    objects = {
        root: catalog + b"/AcroForm<</Fields[%d 0 R]/SigFlags 3>>" % field,
        page: _object(pdf, table, page) + b"/Annots[%d 0 R]" % field,
        field: b"/Type/Annot/Subtype/Widget/FT/Sig/T(Reviewer)/F 132/Rect[0 0 0 0]"
        b"/P %d 0 R/V %d 0 R" % (page, signature),
        signature: _signature(signer, at),
    }
    trailer = trailer.replace(b"/Size %d" % field, b"/Size %d" % (signature + 1))
    return _around_contents(_updated(pdf, objects, trailer + b"/Prev %d" % table))


def _signature(signer: str, at: datetime) -> bytes:
    name = signer.encode("utf-16-be", "replace").hex().encode()
    moment = re.sub(r"\D", "", in_utc(at).isoformat()[:19]).encode()
    return (
        b"/Type/Sig/Filter/Adobe.PPKLite/SubFilter/ETSI.CAdES.detached/Name<feff%s>/M(D:%sZ)"
        b"/ByteRange%s/Contents<%s>" % (name, moment, b" " * _RANGE_WIDTH, b"00" * SIGNATURE_BYTES)
    )


def _updated(pdf: bytes, objects: dict[int, bytes], trailer: bytes) -> bytes:
    pdf, entries = pdf + b"\n", {}
    for number, body in objects.items():
        entries[number] = b"%d 1\n%010d 00000 n\r\n" % (number, len(pdf))
        pdf += b"%d 0 obj\n<<%s>>\nendobj\n" % (number, body)
    table = b"xref\n0 1\n0000000000 65535 f\r\n" + b"".join(entries[n] for n in sorted(entries))
    return pdf + table + b"trailer\n<<%s>>\nstartxref\n%d\n%%%%EOF\n" % (trailer, len(pdf))


def _around_contents(pdf: bytes) -> Unsigned:
    key = pdf.rindex(b"/Contents<")
    start = key + len(b"/Contents")
    end = start + 2 * SIGNATURE_BYTES + 2
    covered = (b"[0 %d %d %d]" % (start, end, len(pdf) - end)).ljust(_RANGE_WIDTH)
    return Unsigned(pdf[: key - _RANGE_WIDTH] + covered + pdf[key:start], pdf[end:])


def _object(pdf: bytes, table: int, number: int) -> bytes:
    entry = pdf.index(b"0000000000 65535 f", table) + _XREF_ENTRY * number
    start = int(pdf[entry : entry + 10])
    return _dictionary(pdf[start : pdf.index(b"\nendobj", start)])


def _dictionary(source: bytes) -> bytes:
    return source[source.index(b"<<") + 2 : source.rindex(b">>")]


def _number(pattern: bytes, source: bytes) -> int:
    return int(re.findall(pattern, source)[-1])
