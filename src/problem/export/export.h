// Problems' winners for use without tunescope: as a C header with a lookup, or as JSON.
#pragma once

#include "problem/plan.h"
#include "problem/winners.h"

enum { PROBLEM_EXPORT_VERSION = 1 };

typedef struct {
    const ProblemSize *size;
    const Device *device;
    bool knows_device; // otherwise only its name and its compute units are real
    ProblemWinner winner;
    ProblemPlan plan;
} ExportedWinner;

typedef struct {
    VECTOR(ExportedWinner) winners; // by size, then the given device first
    VECTOR(Device *) other_devices;
    Strings notes; // about what is left out
} ProblemExport;

// The winners of `device`, which must outlive the export, and of every other one in the cache.
ProblemExport problem_export_collect(const Cache *cache, const ProblemSize *const *sizes,
                                     size_t count, const Device *device);
void problem_export_free(ProblemExport *export);
// Its tunables as -D options. The caller frees it.
char *exported_macro_options(const ExportedWinner *winner);

bool problem_export_header(const ProblemExport *export, Text *text, Error *error);
// The caller deletes it.
cJSON *problem_export_json(const ProblemExport *export);
