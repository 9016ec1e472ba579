import os
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("WORLDD_BUILD", PROJECT / "build")).resolve()
SHARED_DATA = PROJECT.parent / "shared" / "data"
