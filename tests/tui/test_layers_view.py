"""The Layers and Devices views, and the command line."""

import re


def test_a_rejected_kernel_is_explained_and_its_what_if_gets_it_chosen(ts, start):
    terminal = start()
    terminal.press("j", "Enter")
    terminal.wait("Candidates for second")
    terminal.filter("gpu_bfyx_f16")
    terminal.wait(
        "Why not convolution_gpu_bfyx_f16 ",
        re.compile(r"layer has +but the kernel"),
        re.compile(r"✗ input_layout +bfyx +supports b_fs_yx_fsv16"),
        "usable with: layout=b_fs_yx_fsv16",
    )
    terminal.press("y")
    terminal.wait(
        ":layer set second layout=b_fs_yx_fsv16",
        re.compile(r"★ +convolution_gpu_bfyx_f16 +chosen: priority"),
        "Why convolution_gpu_bfyx_f16 ",
        "Layers*",
    )
    terminal.press("q")
    terminal.wait("unsaved changes to the layers")
    terminal.press("y")
    terminal.wait(":layer save")
    terminal.type("new.layers\r")
    terminal.wait(":layer save new.layers", without="Layers*")
    terminal.quit()
    assert "type=f16 layout=b_fs_yx_fsv16" in (ts.folder / "new.layers").read_text()


def test_layers_are_added_and_edited_and_kernels_forced_and_denied(start):
    terminal = start()
    terminal.type("athird fc in=1x64 out=10\r")
    terminal.wait("Candidates for third")
    terminal.type("e\x17out=24\r")
    terminal.wait(re.compile(r"third +.*64>24"))
    terminal.type("e\x17out=0\r")
    terminal.wait("error:", re.compile(r"third +.*64>24"))
    terminal.press("Enter")
    terminal.filter("bfyx_ref")
    terminal.press("f")
    terminal.wait(":force fully", "chosen: forced")
    terminal.press("f", "d")
    terminal.wait(":deny fully", "✗ denied", without="chosen: forced")


def test_the_configurations_that_fit_can_be_browsed(start):
    terminal = start()
    terminal.press("j", "Enter")
    terminal.filter("os_iyx_osv16")
    terminal.press("c")
    terminal.wait("Configurations of convolution_gpu_bfyx_os_iyx_osv16", "prefetch")
    terminal.press("G")
    terminal.wait(re.compile(r"▸ *1127 "), "block 16x3, prefetch 10")


def test_enter_switches_the_device(start, fixtures):
    terminal = start()
    terminal.command(f"device '{fixtures}/profiles/gpu.json'")
    terminal.press("1")
    terminal.wait(re.compile(r"★ +Test GPU +gpu profile +16 +\d+ of \d+ +\d+ of 54"))
    terminal.filter("Intel")
    terminal.press("Enter")
    terminal.wait(re.compile(r"★ +Test GPU with Intel"), "✓ subgroups ")


def test_a_built_in_kernel_is_edited_as_a_copy_and_reloaded(ts, start):
    editor = ts.folder / "editor"
    editor.write_text('#!/bin/sh\nsed -i "1i // touched by $1" "$2"\n')
    editor.chmod(0o755)
    terminal = start(env="VISUAL='./editor hand'")
    terminal.command("catalog builtin")
    terminal.press("Enter")
    terminal.filter("conv_ref")
    terminal.press("E")
    terminal.wait(":kernels ")
    terminal.press("E")
    terminal.wait(":kernel reload")
    copy = ts.folder / "data/tunescope/kernels/conv_ref/conv_ref.cl"
    assert copy.read_text().startswith("// touched by hand\n" * 2)
    terminal.press("s")
    terminal.wait("q close")
    terminal.filter("touched")
    terminal.wait("// touched by hand")


def test_the_prompt_completes_recalls_and_searches(start):
    terminal = start()
    terminal.type(":expl\tsec\t")
    terminal.wait(":explain second", "explain LAYER")
    terminal.press("Enter")
    terminal.wait("╭ explain second", re.compile(r"1-\d+ of \d+"))
    terminal.press("G")
    terminal.wait(re.compile(r"-(\d+) of \1 "))
    terminal.type("q:cache s\t")
    terminal.wait("Completions", "save", "stats")
    terminal.type("\x15cache list --rev\tcac\t")
    terminal.wait(":cache list --reverse cache.json")
    terminal.type("\x15force convolution_gpu_yxfb_r\t")
    terminal.wait(":force convolution_gpu_yxfb_ref")
    terminal.type("\x15key first\r")
    terminal.wait("╭ key first")
    terminal.type("q:\x12lain")
    terminal.wait("(reverse-i-search)`lain': explain second")
    terminal.type("\x03:")
    terminal.press("Up", "Home", "Delete")
    terminal.wait(":ey first")


def test_the_history_is_searched_for_wide_characters(start):
    terminal = start()
    terminal.command("layer add 畳 fc in=1x8 out=8")
    terminal.wait("Candidates for 畳")
    terminal.type(":\x12d 畳 f")
    terminal.wait("(reverse-i-search)`d 畳 f': layer add 畳 fc")


def test_a_line_of_commands_stops_at_the_first_failure(start):
    terminal = start()
    terminal.command("cache stats cache.json; layer rm first; layer rm frist; layer rm second")
    terminal.wait("error:", "frist")
    terminal.press("q")
    terminal.wait("Candidates for second", without="first")


def test_a_rejected_kernel_shows_its_source_and_a_failing_editor_is_named(start):
    terminal = start(env="VISUAL=false")
    terminal.command("catalog builtin")
    terminal.press("Enter")
    terminal.filter("conv_winograd")
    terminal.wait("Why not conv_winograd")
    terminal.press("E")
    terminal.wait("the editor failed")
    terminal.press("s")
    terminal.wait("╭ kernels/conv/conv_winograd.cl")


def test_opening_other_layers_asks_about_the_unsaved_ones(start):
    terminal = start()
    terminal.press("D")
    terminal.wait("Layers*", "Candidates for second")
    terminal.type("onet.layers\r")
    terminal.wait("Save before opening?")
    terminal.press("C-c")
    terminal.wait("Layers*", "Candidates for second", without="opening?")
    terminal.command("mode --open net.layers")
    terminal.wait("Save before opening?")
    terminal.press("n")
    terminal.wait("Candidates for first", without="Layers*")
    terminal.press("Enter", "j")
    terminal.wait(re.compile(r"instead +convolution_gpu_\w+ is chosen"))
