"""The timeline, and writing the report."""

import re

from openvino_plugin import small_network


def test_the_timeline_follows_edits_and_leads_to_a_layer(ts, without_drivers, terminal):
    small_network(ts.folder / "small.onnx")
    terminal.start("--device", "profile:gen9", "small.onnx", until="Candidates for")
    terminal.press("M")
    terminal.filter("first")
    terminal.wait("steps as they run", "Conv 'first' and Relu 'relu'")
    terminal.command("layer set second layout=yxfb")
    terminal.filter("reorder")
    terminal.wait(re.compile(r"▸R +reorder"), "R reorder")
    terminal.filter("last")
    terminal.press("Enter")
    terminal.wait("Candidates for last", without="steps as they run")


def test_the_report_is_written_in_two_keys(ts, start):
    terminal = start()
    terminal.press("W", "Enter")
    terminal.wait("Wrote the report on 2 rows to report.html")
    assert '"name":"second"' in (ts.folder / "report.html").read_text()
