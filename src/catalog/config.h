// A kernel's configuration space: every combination of its tunables' values.
#pragma once

#include "catalog/kernel.h"

enum { DEFAULT_INDEX = -1 };

typedef struct {
    uint16_t choice[MAX_TUNABLES]; // for each tunable, a position in its `values`; the rest are 0
} Config;

// At least 1.
int64_t config_count(const Kernel *kernel);
// For 0 <= index < config_count.
Config config_at(const Kernel *kernel, int64_t index);
int64_t config_index(const Kernel *kernel, const Config *config);
int64_t config_value(const Kernel *kernel, const Config *config, size_t tunable);
// The same for a problem's tunable, which may be a real or a word.
ExpressionOperand config_operand(const Kernel *kernel, const Config *config, size_t tunable);
// As the source gets it.
void tunable_append_value(const Tunable *tunable, size_t choice, Text *text);
// The position of the value with that spelling, or that number; -1 when there is none.
int tunable_find_value(const Tunable *tunable, const char *text);

// "tile_m=64,tile_n=32". The caller frees it.
char *config_format(const Kernel *kernel, const Config *config);
// "block 4x2, prefetch 8, default mode", or else as config_format. The caller frees it.
char *config_describe(const Kernel *kernel, const Config *config);
// Changes the tunables that "NAME=VALUE,..." names. A value may be given by its label.
bool config_apply(const Kernel *kernel, const char *assignments, Config *config, Error *error);

// {"tile_m": 64}
cJSON *config_to_json(const Kernel *kernel, const Config *config);
// Changes the tunables that the object names; one that the kernel no longer has, or a value that it
// no longer lists, is an error.
bool config_apply_json(const Kernel *kernel, const cJSON *object, Config *config, Error *error);
