"""The scorecard's name for `Recipient.texts`."""

from geoconf.model.notice import Message
from geoconf.sharing.audience import Recipient


def scrubbed_of(
    _stand_ins: object, message: Message, recipient: Recipient, **_: object
) -> list[str]:
    """Return a list of one text: the message as it may be sent on."""
    return recipient.texts([message])
