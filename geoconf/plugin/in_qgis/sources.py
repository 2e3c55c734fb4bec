"""Copying QGIS layers to temporary GeoPackages that geoconf can read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureRequest,
    QgsFieldConstraints,
    QgsFields,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from . import delimited_text

BATCH = 5_000
LONGEST_NAME = 60
# geoconf repairs or reports a bad shape itself, and no row may be skipped on the way.
EVERY_ROW = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks


def is_file(value: Any) -> bool:
    """Whether a parameter's value is a path, which geoconf reads itself."""
    return isinstance(value, str) and os.path.exists(value)  # noqa: PTH110  (pathlib's raises on a long URI)


class Sources:
    """Copies layers into `folder` as QGIS shows them: with their selection, filter, joins and unsaved edits."""

    def __init__(
        self,
        folder: Path,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        needs_fid: bool,
    ) -> None:
        self._folder = folder
        self._context = context
        self._feedback = feedback
        self._needs_fid = needs_fid
        self.names: dict[str, str] = {}

    def path_of(self, value: Any) -> str:
        """Return the absolute path of a picked file, or of a new copy of a picked layer."""
        if is_file(value):
            return str(Path(value).absolute())
        source = QgsProcessingUtils.variantToSource(value, self._context)
        if source is None:
            raise QgsProcessingException(f"{value} is neither a file nor a layer.")
        name = source.sourceName()
        # A scorecard calls each geocoder after its file.
        stem = re.sub(r"[^\w -]", "_", name)[:LONGEST_NAME] or "layer"
        path = self._folder / str(len(self.names) + 1) / f"{stem}.gpkg"
        path.parent.mkdir()
        self._feedback.setProgressText(f"Copying {stem}")
        self._copy(value, source, path)
        self.names[str(path)] = stem
        return str(path)

    def _rows(
        self, value: Any, source: QgsProcessingFeatureSource
    ) -> tuple[QgsFields, Iterator[Any]]:
        features = source.getFeatures(QgsFeatureRequest(), EVERY_ROW)
        layer = delimited_text.layer_behind(value, self._context)
        if layer is None:
            return source.fields(), features
        delimited_text.refuse_lost_rows(layer)
        verbatim = delimited_text.as_written(layer)
        fields = delimited_text.restored_fields(verbatim, source.fields())
        return fields, delimited_text.restored(verbatim, features)

    def _copy(self, value: Any, source: QgsProcessingFeatureSource, path: Path) -> None:
        fields, features = self._rows(value, source)
        transform = self._chosen_transform(source.sourceCrs())
        crs = source.sourceCrs() if transform is None else transform.destinationCrs()
        writer = self._writer(source, fields, crs, path)
        is_curved = QgsWkbTypes.isCurvedType(source.wkbType())
        is_whole = writer.hasError() == QgsVectorFileWriter.WriterError.NoError
        while is_whole and not self._feedback.isCanceled():
            batch = list(islice(features, BATCH))
            if not batch:
                break
            if is_curved:
                _straighten(batch)
            if transform is not None:
                _transform(batch, transform, source.sourceName())
            is_whole = writer.addFeatures(batch)
        problem = writer.errorMessage()
        del writer  # which closes the file
        if not is_whole:
            raise QgsProcessingException(f"{source.sourceName()} could not be copied: {problem}")

    def _chosen_transform(self, crs: QgsCoordinateReferenceSystem) -> QgsCoordinateTransform | None:
        """Return the transform that the project chose from this CRS to WGS 84, or else to its own CRS.

        Without such a choice geoconf transforms the layer itself, and refuses an unknown datum.
        """
        choices = self._context.transformContext()
        targets = [QgsCoordinateReferenceSystem("EPSG:4326")]
        if self._context.project() is not None:
            targets.append(self._context.project().crs())
        for target in targets:
            if choices.hasTransform(crs, target):
                transform = QgsCoordinateTransform(crs, target, choices)
                transform.setAllowFallbackTransforms(False)
                return transform
        return None

    def _writer(
        self,
        source: QgsProcessingFeatureSource,
        fields: QgsFields,
        crs: QgsCoordinateReferenceSystem,
        path: Path,
    ) -> QgsVectorFileWriter:
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.layerName = "rows"
        options.fileEncoding = "UTF-8"
        options.layerOptions = [
            f"FID={self._key(fields)}",
            "GEOMETRY_NAME=geoconf_shape",
            "SPATIAL_INDEX=NO",
        ]
        return QgsVectorFileWriter.create(
            str(path),
            _unlimited(fields),
            QgsWkbTypes.linearType(source.wkbType()),
            crs,
            self._context.transformContext(),
            options,
        )

    def _key(self, fields: QgsFields) -> str:
        """Name the copy's primary key. geoconf does not read that column, so a `fid` field that
        holds data must not become it.
        """
        index = fields.lookupField("fid")
        if index < 0:
            return "fid"
        constraints = fields.at(index).constraints().constraints()
        is_key = constraints & QgsFieldConstraints.Constraint.ConstraintUnique
        return "fid" if is_key and not self._needs_fid else "ogc_fid"


def _unlimited(fields: QgsFields) -> QgsFields:
    """Return the fields without their lengths and precisions, to which the writer would round each
    value.
    """
    result = QgsFields()
    for field in fields.toList():
        field.setLength(0)
        field.setPrecision(0)
        result.append(field)
    return result


def _transform(features: list[Any], transform: QgsCoordinateTransform, name: str) -> None:
    for feature in features:
        geometry = feature.geometry()
        try:
            geometry.transform(transform)
        except QgsCsException as error:
            raise QgsProcessingException(
                f"Feature {feature.id()} of {name} is beyond the project's datum transformation. "
                "Choose another under Project > Properties > Transformations."
            ) from error
        feature.setGeometry(geometry)


def _straighten(features: list[Any]) -> None:
    for feature in features:
        geometry = feature.geometry()
        geometry.convertToStraightSegment()
        feature.setGeometry(geometry)
