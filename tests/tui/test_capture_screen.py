"""The explorer lends the terminal to a captured program."""

import re
import shlex

from captures import program


def test_the_program_gets_the_keys_and_ctrl_c_and_its_profile_opens(terminal):
    words = shlex.join(map(str, program(launches=4)))
    script = f"read word; echo got-$word; {words}; trap 'exit 0' INT; echo waits-$word; read word"
    terminal.start(env="ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0")
    terminal.command(f"capture -o c -- bash -c {shlex.quote(script)}")
    terminal.wait_until(lambda _: terminal.variable("alternate_on") == "0", "the shell's screen")
    terminal.type("hello\r")
    terminal.wait("got-hello", "waits-hello")
    terminal.press("C-c")
    terminal.wait("Press a key to return")
    terminal.press("q")
    terminal.wait("4 launches", re.compile(r"▸scale .*100"))
    terminal.press("Escape")
    terminal.wait(without="Next: tune all")
    terminal.quit()
