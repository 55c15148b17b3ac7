"""Fixtures for the tests that drive the built program."""

import os
import signal
from pathlib import Path

import pytest
from host_runner import HostRunner
from paths import FIXTURES, SHARED
from program import Tunescope


@pytest.fixture(scope="session", autouse=True)
def programs_get_their_signals():
    """Programs inherit a signal that nohup or `&` ignores, but not one that is caught."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session", autouse=True)
def field_log(tmp_path_factory):
    """The file in which the program lists the fields that a renderer read and didn't find."""
    log = tmp_path_factory.mktemp("fields") / "log"
    log.touch()
    os.environ["TUNESCOPE_FIELD_LOG"] = str(log)
    return log


@pytest.fixture(autouse=True)
def renderers_find_their_fields(field_log):
    yield
    faults = sorted(set(field_log.read_text().splitlines()))
    field_log.write_text("")
    assert not faults, "see ui/text/data.h:\n" + "\n".join(faults)


@pytest.fixture
def ts(tmp_path):
    return Tunescope(tmp_path)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with HostRunner(tmp_path_factory.mktemp("host")) as started:
        yield started


@pytest.fixture
def fixtures():
    return FIXTURES


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared data folder is not beside the checkout")
    return SHARED


@pytest.fixture
def intel_runtime():
    """The variables that make Intel's CPU runtime the only driver."""
    vendors = os.environ.get("TUNESCOPE_INTEL_ICD")
    if not vendors:
        pytest.skip("TUNESCOPE_INTEL_ICD doesn't name Intel's CPU runtime")
    # A sanitized program loads the system's libstdc++, which is too old for the runtime.
    library = Path(vendors).parents[2] / "lib" / "libstdc++.so.6"
    return {
        "OCL_ICD_VENDORS": vendors,
        "LD_PRELOAD": str(library) if library.exists() else "",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


# The tour of every command, and cheap files that read users' input. CI has time to run these twice.
QUICK = (
    "test_cache_repair test_compatibility test_counters test_error_messages test_layers"
    " test_model_operators test_model_override test_replay_imports test_scripts"
).split()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem in QUICK:
            item.add_marker("quick")
