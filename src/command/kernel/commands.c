#include "command/kernel/commands.h"

#include "layer/layer.h"

#define AS_CHOICE(constant, name) "|" #name

static const Option new_options[] = {
    {"kind", &(EACH_KIND(AS_CHOICE))[1], "The kind of layer that it computes (default conv)",
     COMPLETE_CHOICES},
    {"dir", "DIR", "Where to write it; made if missing (default the current folder)",
     COMPLETE_PATH},
    {"skeleton", NULL, "Leave the arithmetic for you to fill in"},
    {0},
};

static const Option check_options[] = {
    {"layers", "N", "The layers for each kernel (default 16, or as many as --budget allows)"},
    {"budget", "TIME", "Stop after this long; kernels take turns, so they share it evenly"},
    {"seed", "N", "Draw other layers (default 1)"},
    {"size", "N",
     "The most multiply-adds in a layer, unless its constraints need more (default "
     "30000000, or 20000 in Oclgrind)"},
    {"timeout", "TIME",
     "The most that one launch may take (default 30s); a build gets at least 30s"},
    {0},
};

const Command kernel_writing_commands[] = {
    {"kernel new", "NAME", 1, 1, COMPLETE_NOTHING, new_options, "Write a new kernel to start from",
     "Writes DIR/NAME.json and DIR/NAME.cl: a correct kernel with a small space to tune. It never "
     "overwrites a file. For conv, --skeleton gives the skeleton of convolution_tutorial. Load the "
     "kernel with `kernels DIR`, which takes every .json file there for a manifest.",
     kernel_new_run},
    {"kernel check", "KERNEL... | all", 1, ANY_NUMBER, COMPLETE_KERNEL, check_options,
     "Test kernels on random layers that they claim to handle",
     "Draws layers from each kernel's own key and constraints, runs each in one of its "
     "configurations, and compares every output with the host reference. The layers are chosen to "
     "cover every kind, feature, type, layout and tunable value; whatever stays untested is "
     "listed. A failure is shrunk to a small layer, and comes with the bench command that repeats "
     "it. KERNEL may be a shell pattern. A kernel that the device can't use is skipped, and so is "
     "a build option that the driver refuses. Under oclgrind, whatever the simulator reports is a "
     "failure. The status is 1 after a failure, or when a kernel named in full, or every kernel, "
     "went unchecked.",
     kernel_check_run},
    {0},
};
