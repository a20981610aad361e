"""Where the cases and recorded outputs are: inside an installed package, or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_INSTALLED = _PACKAGE / "r_reference"
REFERENCE = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent / "r_reference"
