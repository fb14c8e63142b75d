"""Who signed a file. Only a fingerprint is ever trusted, never a name."""

from typing import TYPE_CHECKING

from crucible_desktop.theme import Tone
from crucible_desktop.widgets.button import Button
from crucible_desktop.widgets.fingerprint import Fingerprint
from crucible_desktop.widgets.panel import Panel
from crucible_desktop.widgets.text import Badge, Elided, Paragraph

if TYPE_CHECKING:
    from crucible_core.verify.evidence import Verification

UNSIGNED = "Nobody answers for this file as it stands."
STRANGER = (
    "The signature holds, but anyone can put any name on a key. Ask the signer for their "
    "certificate, by another route than this file took."
)
ANOTHER_KEY = "The certificate that you chose is not the one that signed this file."


def signer_mark(verification: "Verification") -> tuple[str, Tone]:
    if verification.signer is None:
        return "× NO VALID SIGNATURE", "fail"
    if verification.signer.trusted:
        return "✓ TRUSTED SIGNER", "pass"
    return "? UNKNOWN SIGNER", "warning"


class SignerPanel(Panel):
    def __init__(self) -> None:
        super().__init__("Who signed")
        self._standing = Badge()
        self._name = Elided()
        self._fingerprint = Fingerprint()
        self._meaning = Paragraph(face="small")
        self.certificate_button = Button("Trust by a certificate file…")
        self.title_row.addWidget(self._standing)
        self.add(self._name, self._fingerprint, self._meaning, self.certificate_button)

    def show_verification(self, verification: "Verification", *, certificate_chosen: bool) -> None:
        signer = verification.signer
        self._standing.say(*signer_mark(verification))
        self._name.setVisible(signer is not None)
        self._fingerprint.setVisible(signer is not None)
        self.certificate_button.setVisible(signer is not None and not signer.trusted)
        if signer is None:
            self._meaning.say(UNSIGNED, "secondary")
            return
        self._fingerprint.show_digits(signer.fingerprint)
        if signer.trusted:
            self._name.say(signer.name, "text")
            self._meaning.say(_why_trusted(certificate_chosen), "secondary")
        else:
            self._name.say(f"Claims to be “{signer.name}”", "secondary")
            if certificate_chosen:
                self._meaning.say(ANOTHER_KEY, "warning")
            else:
                self._meaning.say(STRANGER, "secondary")


def _why_trusted(certificate_chosen: bool) -> str:
    if certificate_chosen:
        return (
            "This is the fingerprint of the certificate that you chose. To trust it for other "
            "files too, add it in Settings."
        )
    return "This is the fingerprint of a certificate that you trust."
