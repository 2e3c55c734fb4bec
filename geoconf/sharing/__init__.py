"""What may be said in the files that are made to be sent on: summary.md and the web pages.

A value from the user's data is shown only if its column allows it and at least five distinct points
stand behind it. This is the threshold rule of statistical disclosure control. Anything that is not
known to pass is withheld.
"""

from geoconf.sharing.aliases import locale_aliases
from geoconf.sharing.audience import Recipient
from geoconf.sharing.policy import Sharing
from geoconf.sharing.threshold import FEWEST, distinct_points

__all__ = ["FEWEST", "Recipient", "Sharing", "distinct_points", "locale_aliases"]
