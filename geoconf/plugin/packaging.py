"""The Processing plugin, as a zip that QGIS installs."""

import io
import zipfile
from pathlib import Path

from geoconf.errors import GeoconfError
from geoconf.formats import FORMAT_NAMES
from geoconf.options import DEFAULT_PLUGIN, PathLike
from geoconf.paths import user_path
from geoconf.version import __version__

SOURCE = Path(__file__).parent / "in_qgis"
# QGIS imports a plugin by its folder's name, which must not hide geoconf itself.
FOLDER = "geoconf_qgis"
METADATA = "metadata.txt"


def qgis_plugin(out: PathLike = DEFAULT_PLUGIN) -> Path:
    """Write the plugin for QGIS's "Install from ZIP".

    Parameters
    ----------
    out : path, default "geoconf-qgis.zip"
        The file to write. Only an earlier zip of the plugin is replaced.

    Returns
    -------
    pathlib.Path
        The zip.

    Examples
    --------
    >>> geoconf.qgis_plugin().name
    'geoconf-qgis.zip'
    """
    path = user_path(out)
    if path.suffix.lower() != ".zip":
        raise GeoconfError(f"--out {path} should name a zip file, like {DEFAULT_PLUGIN}.")
    if path.exists() and not _is_the_plugin(path):
        raise GeoconfError(f"{path} exists, and is not geoconf's plugin. Choose another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_zipped())
    return path


def _is_the_plugin(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        folders = {name.partition("/")[0] for name in archive.namelist()}
    return folders == {FOLDER}


def _zipped() -> bytes:
    texts = {path.name: path.read_text("utf-8") for path in sorted(SOURCE.glob("*.py"))}
    texts[METADATA] = (SOURCE / METADATA).read_text("utf-8") + f"version={__version__}\n"
    # The plugin cannot import geoconf, so it takes a copy of the list of formats along.
    texts["formats.txt"] = "\n".join(FORMAT_NAMES)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in texts.items():
            archive.writestr(f"{FOLDER}/{name}", text)
    return content.getvalue()
