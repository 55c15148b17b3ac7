// Reading a kernel's manifest. man/tunescope-manifest.5 describes the format.
#pragma once

#include "base/json_document.h"
#include "catalog/kernel.h"

// `path` ends in NAME.json. The kernel's source is read from beside it.
Kernel *manifest_load(const char *path, bool embedded, Error *error);
Kernel *manifest_parse(const char *text, const char *path, bool embedded, Error *error);

// What the readers of its parts share.

enum { MOST_STAGES = 256 };

typedef struct {
    Document document;
    Kernel *kernel;
    uint64_t source_hash;
    const cJSON *variables; // of a problem: an object whose members name those of its sizes
} Manifest;

// A NULL item gives a NULL expression. It may use the locals declared so far.
bool manifest_expression(Manifest *manifest, const cJSON *item, Expression **expression);
// A NULL item gives a NULL string.
bool manifest_string(Manifest *manifest, const cJSON *item, char **string);
// That the name of the member is one that a macro or an argument can take.
bool manifest_check_name(Manifest *manifest, const cJSON *member, const Strings *taken);
// Tunables, values and constraints.
bool manifest_read_space(Manifest *manifest);
// problem_tunables.c: a problem's values may be reals or words, and its default is one of them.
bool manifest_read_operands(Manifest *manifest, const cJSON *list, Tunable *tunable);
bool manifest_read_problem_default(Manifest *manifest, const cJSON *item, Tunable *tunable);
// All of a stage but its arguments.
bool manifest_read_launch(Manifest *manifest, const cJSON *item, Stage *stage);
// Scratch buffers and stages.
bool manifest_read_stages(Manifest *manifest);
