// A captured program: its distinct launches, as the layer recorded them.
#pragma once

#include "base/json.h"
#include "capture/layer_files.h"

#define WINNERS_NAME "winners"

typedef struct {
    uint64_t id;
    char *source, *options; // NULL if they can't be read, or aren't what was captured
    char *failure;          // then says why
} CapturedProgram;

typedef struct {
    uint64_t key, number;
    char *name; // of its row and its problem's file: the entry, then ENTRY-2 and so on
    cJSON *record;
    const char *entry, *device, *driver; // in the record
    const CapturedProgram *program;      // NULL if it has no source
    LaunchSizes sizes;
    int rank;
    bool has_outputs;
    int64_t launches;
    double time_us; // of all of them, going by those that were timed
    char *refusal;  // why it has no problem, or NULL

    // Set by capture_load_problems.
    struct Problem *problem;
    char *fixed_local; // why its local size is left alone, or NULL
    char *edit;        // how its problem differs from the launch, or NULL
    char *mismatch;    // a trial of its kernel that gave other bytes, or NULL
} CapturedLaunch;

typedef struct Capture {
    char *path;
    VECTOR(CapturedLaunch) launches; // the slowest first
    VECTOR(CapturedProgram *) programs;
    uint64_t processes, unlisted_launches, bytes, most_bytes;
    int64_t launch_count; // with the unlisted ones
    double time_us;
} Capture;

Capture *capture_open(const char *path, Error *error);
// The problems aren't its own.
void capture_free(Capture *capture);
// Fills in what a record says, and takes over `record`, whatever the result.
bool capture_read_record(CapturedLaunch *launch, cJSON *record, Error *error);
// NAME.json in its folder. The caller frees it.
char *capture_json_path(const Capture *capture, const char *name);
double capture_share(const Capture *capture, const CapturedLaunch *launch);
const CapturedLaunch *capture_find(const Capture *capture, const char *name);
