"""Under the user's shell: completion in bash and zsh, and job control."""

import shlex

import pytest
from paths import ROOT

COMPLETIONS = {
    "cache sta": "cache stats X",
    "tune all --bud": "tune all --budget X",
    "--jso": "--json X",
    "--json": "--json X",
    "--open example:res": "--open example:resnet50 X",
    "--mode use": "--mode use-cache X",
    "explain conv in=1x3x8x8 dil": "explain conv in=1x3x8x8 dilation=X",
    "open my": "open my\\ net.layers X",
    "--open my\\ net.layers explain fi": "--open my\\ net.layers explain first X",
    "--open='my net.layers' tune od": "--open='my net.layers' tune odd\\$\\(name\\)\\;1 X",
    "cache lint my\\ n": "cache lint my\\ net.layers X",
}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_shells_complete_from_the_command_table(ts, terminal, shell):
    (ts.folder / "my net.layers").write_text(
        "first: fc in=1x2 out=2\nodd$(name);1: fc in=1x2 out=3"
    )
    (ts.folder / "tunescope").symlink_to(ts.program)
    (ts.folder / "_tunescope").symlink_to(ROOT / "completions/tunescope.zsh")
    if shell == "zsh":
        terminal.type("zsh -f\r")
        terminal.type("bindkey -e; autoload compinit; compinit -uD\r")
        terminal.type("fpath+=($PWD); autoload _tunescope; compdef _tunescope tunescope\r")
    else:
        terminal.type(f"source {shlex.quote(str(ROOT / 'completions/tunescope.bash'))}\r")
    terminal.type("PATH=$PWD:$PATH PS1=ready'> '; clear\r")
    terminal.wait("ready>")
    for typed, completed in COMPLETIONS.items():
        terminal.type(f"\x15tunescope {typed}\tX")
        terminal.wait(f"ready> tunescope {completed}")


def test_the_prompt_survives_ctrl_z(terminal):
    terminal.start("--shell", env="ulimit -c 0;", until="tunescope>")
    terminal.type("mo")
    terminal.wait("tunescope> mo")
    terminal.press("C-z")
    terminal.wait("Stopped", "status 148.")
    terminal.type("clear; fg\r")
    terminal.wait("tunescope> mo", without="Stopped")
    # Tab completes at once only if the terminal is in readline's modes again.
    terminal.type("de dis\t")
    terminal.wait("tunescope> mode disabled")
    terminal.resize(100, 30)
    terminal.press("C-\\")
    terminal.wait("Quit")
