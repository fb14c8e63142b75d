"""Whether the CMS signature in a PDF holds. It needs no pyHanko, which loads slowly."""

from hashlib import sha256

from asn1crypto import cms
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate

from crucible_core.evidence.certificates import signature_holds

_SET_OF = b"\x31"


def cms_signs(value: bytes, covered: bytes, certificate: Certificate) -> bool:
    """Whether it names this certificate, whose key signed these bytes. `value` is a stranger's."""
    try:
        signed = cms.ContentInfo.load(value)["content"]
        (signer,) = signed["signer_infos"]
        named = signer["sid"].chosen
        (own,) = (
            each.dump()
            for each in (choice.chosen for choice in signed["certificates"])
            if (each.issuer, each.serial_number) == (named["issuer"], named["serial_number"].native)
        )
        attributes, signature = signer["signed_attrs"], signer["signature"].native
        (digests,) = (
            each["values"].native for each in attributes if each["type"].native == "message_digest"
        )
        return (
            own == certificate.public_bytes(Encoding.DER)
            and digests == [sha256(covered).digest()]
            # The attributes are signed under their own tag, not the one that they are stored with.
            and signature_holds(certificate, signature, _SET_OF + attributes.dump()[1:])
        )
    # The parser is lazy, and its errors share no base class.
    except Exception:
        return False
