"""How a result that holds a report shows itself."""

from geoconf.model.report import Report


class Printed:
    """Prints as the command does, and shows as a table in a notebook."""

    _report: Report

    def __repr__(self) -> str:
        return self._report.text()

    def _repr_html_(self) -> str:
        return self._report.html()
