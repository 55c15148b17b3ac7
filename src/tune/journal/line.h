// One trial as a JSON object, as the journal holds it. tunescope-journal(5) gives the members.
#pragma once

#include "device/device.h"
#include "tune/config.h"
#include "worker/trial_result.h"

enum { JOURNAL_VERSION = 1 };
// `cache verify` adds this member to a trial that contradicts a record. Its value is the record's
// time.
#define JOURNAL_CONTRADICTS "contradicts_us"

typedef struct {
    const TuneConfig *config;
    const Device *device;
    bool is_default; // of its kernel
} JournalTrial;

// The caller deletes it. Its `layer` is the variant's key, whatever the target.
cJSON *journal_line(const JournalTrial *trial, const TrialResult *result);
// The first member that readers rely on and that is missing or wrong. NULL when the line is a
// trial.
const char *journal_line_fault(const cJSON *line);

// The rest are for a line that is a trial.
TrialStatus journal_line_status(const cJSON *line);
// Whether a failure's line was written under the drivers' environment variables of this process.
bool journal_line_has_this_environment(const cJSON *line);
// 0 when it failed.
double journal_line_time_us(const cJSON *line);
// Equal for the trials of one version of a kernel, on one variant, device and driver. The caller
// frees it.
char *journal_line_space(const cJSON *line);
