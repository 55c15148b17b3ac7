// The groups of commands that tune, and that work with trials.
#pragma once

#include "command/command.h"

extern const Command tune_commands[], steering_commands[], trials_commands[], replay_commands[],
    verify_commands[];
