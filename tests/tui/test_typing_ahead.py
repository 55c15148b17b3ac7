"""Keys that are typed while a file is being opened. A pipe holds it up for as long as needed."""

import os

OTHER = "".join(f"{name}: conv in=1x16x8x8 out=16 k=1\n" for name in ("one", "two", "three"))


def open_pipe(ts, terminal, name="other.layers"):
    os.mkfifo(ts.folder / name)
    terminal.command(f"open {name}")
    return ts.folder / name


def test_keys_straight_after_open_act_on_the_new_file(ts, start):
    (ts.folder / "other.layers").write_text(OTHER)
    terminal = start()
    terminal.type("4:open other.layers\rjD:layer save left.layers\r")
    terminal.wait_until(lambda _: (ts.folder / "left.layers").exists(), "the saved layers")
    left = (ts.folder / "left.layers").read_text()
    assert [line.split(":")[0] for line in left.splitlines() if " conv " in line] == [
        "one",
        "three",
    ]


def test_keys_wait_for_a_slow_file_and_are_not_taken_for_a_paste(ts, start):
    terminal = start()
    pipe = open_pipe(ts, terminal)
    terminal.press("?")
    terminal.wait("Keys")
    terminal.press("q")
    terminal.wait(without="Keys")
    terminal.press("G")
    terminal.wait("your keys wait", "first", "second")
    terminal.press("g", "j", "k", "j", "D")
    pipe.write_text(OTHER)
    terminal.wait(":layer rm two", "one", "three", without="your keys wait")


def test_ctrl_c_cancels_the_file_and_the_keys_that_wait(ts, start):
    terminal = start()
    open_pipe(ts, terminal)
    terminal.press("D")
    terminal.wait("your keys wait")
    terminal.press("C-c")
    terminal.wait("interrupted", "first", "second", without="your keys wait")
    terminal.quit()
