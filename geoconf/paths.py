"""Paths as users write them."""

import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """With a leading `~` as the home folder. A name such as `~draft.csv` stays as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's refuses such a name)
