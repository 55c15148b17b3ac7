"""What the build's modules can't enforce, since it lies within one of them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS_AND_CACHES = ("layer/", "catalog/", "select/", "cache/", "measure/", "tune/targets/")


def included_by(path, found):
    """Adds every header of the project that the file includes, at any depth."""
    for name in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE):
        if name not in found:
            found.add(name)
            included_by(next(p for p in (ROOT / "src" / name, ROOT / name) if p.exists()), found)
    return found


def forbidden(path):
    return sorted(name for name in included_by(path, set()) if name.startswith(LAYERS_AND_CACHES))


def test_the_tuner_knows_layers_only_through_its_targets():
    tuner = ROOT / "src" / "tune"
    sources = [
        path for path in tuner.rglob("*.[ch]") if "targets" not in path.relative_to(tuner).parts
    ]
    assert tuner / "tuner.c" in sources
    assert {path.name: forbidden(path) for path in sources if forbidden(path)} == {}
    assert "layer/layer.h" in forbidden(tuner / "targets" / "layers.c")


def test_the_tuning_view_shows_any_target():
    for name in ("views/tuning.c", "widgets/chart.c"):
        text = (ROOT / "ui" / "tui" / name).read_text()
        headers = re.findall(r'^#include "([^"]+)"', text, re.MULTILINE)
        assert headers and not [name for name in headers if name.startswith(LAYERS_AND_CACHES)]
        assert not re.search(r"\b(Layer|Kernel|Catalog|Cache|Choice)\b", text)
