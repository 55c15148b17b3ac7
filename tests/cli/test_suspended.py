"""Time in which the program is stopped is neither a part of its budget nor a kernel's fault."""

import json
import os
import signal
import time

from tuning import LAYER, journal, toy, wait_until, workers_of


def test_a_tuning_goes_on_after_a_stop(ts):
    options = ("--strategy", "random", "--workers", 1, "--budget", "3s", "--timeout", "1s")
    ts.run(*toy("tune", LAYER, "--trials", 1))
    known = len(journal(ts))
    with ts.start("--json", *toy("tune", LAYER, *options)) as program:
        wait_until(lambda: workers_of(ts) and list(ts.folder.glob("*.underway/*")))
        stopped = [program.pid, *workers_of(ts)]
        for number in signal.SIGSTOP, signal.SIGCONT:
            for pid in stopped:
                os.kill(pid, number)
            time.sleep(3.5 if number == signal.SIGSTOP else 0)
        # Without the stop, so little of the budget is used that the run can't have ended.
        time.sleep(0.3)
        assert program.poll() is None
        program.send_signal(signal.SIGINT)
        result = json.loads(program.communicate()[0])
    assert result["seconds"] < 3
    assert {line["status"] for line in journal(ts)[known - 1 :]} == {"ok"}
    assert max(line["time_us"] for line in journal(ts)) < 1e6
