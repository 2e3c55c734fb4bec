"""The plugin, and the provider that it puts in the toolbox."""

from __future__ import annotations

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider

from . import command
from .algorithms import Apply, Audit, Sample, Scorecard


class Provider(QgsProcessingProvider):
    """The four algorithms, and the setting that says where geoconf is."""

    def id(self) -> str:
        return "geoconf"

    def name(self) -> str:
        return "geoconf"

    def load(self) -> bool:
        setting = Setting(
            self.name(), command.SETTING, command.SETTING_LABEL, "", valuetype=Setting.FILE
        )
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        ProcessingConfig.addSetting(setting)
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(command.SETTING)

    def loadAlgorithms(self) -> None:
        for algorithm in (Audit, Apply, Sample, Scorecard):
            self.addAlgorithm(algorithm())


class Plugin:
    """The desktop calls `initGui`, and qgis_process `initProcessing`."""

    def __init__(self) -> None:
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
