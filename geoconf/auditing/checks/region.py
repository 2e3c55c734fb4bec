"""The notices of an audit's region, such as where its boundaries saved nothing."""

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.splitting import CHOOSING_SHARE, FEWEST_CHOOSING_ROWS
from geoconf.model.notice import Notice


def boundary_notices(fitted: Fitted) -> list[Notice]:
    """Return what the region has to say about its fit."""
    rows_to_fit = round(FEWEST_CHOOSING_ROWS / CHOOSING_SHARE)
    return fitted.region.notices(fitted.method.grouped, rows_to_fit)
