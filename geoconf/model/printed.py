"""How a result that holds a report shows itself."""

from geoconf.model.report import Report


class Printed:
    """Prints as the command does, and shows as a table in a notebook."""

    _report: Report

    def __repr__(self) -> str:
        report = self._report
        return (report.short or report).text()

    def details(self) -> str:
        """Every figure and note, where printing the result gives only the answer.

        Returns
        -------
        str
            What the command prints with `--details`.

        Examples
        --------
        >>> import geoconf
        >>> "true coverage" in geoconf.audit("examples/airports.csv").details()
        True
        """
        return self._report.text()

    def _repr_html_(self) -> str:
        return self._report.html()
