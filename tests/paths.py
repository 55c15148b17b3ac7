"""Where the tests find things. TUNESCOPE names the built program."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
PROGRAM = Path(os.environ.get("TUNESCOPE", ROOT / "build" / "tunescope")).resolve()
FIXTURES = ROOT / "tests" / "fixtures"
