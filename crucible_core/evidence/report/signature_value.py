"""Whether the CMS signature (RFC 5652) in a PDF holds. It needs no pyHanko, which loads slowly.

It splits the DER itself. asn1crypto's CMS types fix their tables of names on first use, and then
pyHanko, imported later to countersign, could not add its own.
"""

from hashlib import sha256

from asn1crypto import parser
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate

from crucible_core.evidence.certificates import signature_holds

_SET_OF = b"\x31"
_VERSION = b"\xa0"
_MESSAGE_DIGEST = bytes.fromhex("06092a864886f70d010904")


def cms_signs(value: bytes, covered: bytes, certificate: Certificate) -> bool:
    """Whether it names this certificate, whose key signed these bytes. `value` is a stranger's."""
    try:
        _, content = _parts(value)
        (signed_data,) = _parts(content)
        *_, certificates, signers = _parts(signed_data)
        (signer,) = _parts(signers)
        _, signer_id, _, attributes, _, signature = _parts(signer)
        (named,) = {each for each in _parts(certificates) if _id_of(each) == _parts(signer_id)}
        pairs = map(_parts, _parts(attributes))
        ((digest,),) = (_parts(values) for kind, values in pairs if kind == _MESSAGE_DIGEST)
    except (RecursionError, ValueError):
        return False
    return (
        named == certificate.public_bytes(Encoding.DER)
        and _inside(digest) == sha256(covered).digest()
        # The attributes are signed under their own tag, not the one that they are stored with.
        and signature_holds(certificate, _inside(signature), _SET_OF + attributes[1:])
    )


def _id_of(certificate: bytes) -> list[bytes]:
    fields, *_ = _parts(certificate)
    serial, _, issuer, *_ = (each for each in _parts(fields) if not each.startswith(_VERSION))
    return [issuer, serial]


def _inside(der: bytes) -> bytes:
    _class, _method, _tag, _header, contents, _trailer = parser.parse(der)
    return bytes(contents)


def _parts(der: bytes) -> list[bytes]:
    rest, parts = _inside(der), []
    while rest:
        size = parser.peek(rest)
        parts.append(rest[:size])
        rest = rest[size:]
    return parts
