// Spaces as they were measured: the time of each configuration of one kernel on one variant and
// device. A search can be replayed on them with no device.
#pragma once

#include "base/json_document.h"
#include "tune/journal/query.h"

#define RECORDING_TOO_LARGE \
    "more than a recording's limit of 65535 values a tunable, or 2^52 points"

enum { RECORDING_VERSION = 2, NO_DEFAULT = -1 };

typedef struct {
    int64_t index;  // counts through the recorded values, the last tunable changing fastest
    double time_us; // 0 when it failed
} RecordedPoint;

typedef struct {
    char *device, *key, *kernel; // the key is a file's `layer`
    TunableList tunables;
    VECTOR(RecordedPoint) points; // by index; a configuration that isn't here is invalid
    int64_t default_index;        // of the kernel's default; NO_DEFAULT when it isn't among them
} Recording;

typedef VECTOR(Recording) Recordings;

// These two add to `recordings`, which are only fit to be freed after a failure.

// One for each device, driver, variant and version of a kernel among the trials.
bool recordings_from_journal(TrialQuery *query, const Task *task, Recordings *recordings,
                             Error *error);
// Those of a file that recordings_format wrote, a journal, a Kernel Tuner cache or a T4 file.
bool recordings_read(const char *path, const Task *task, Recordings *recordings, Strings *notes,
                     Error *error);

void recordings_format(const Recordings *recordings, Text *text);
void recordings_free(Recordings *recordings);

// Makes recordings of trials, as they come. A zeroed one is empty.
typedef struct {
    VECTOR(struct Recorded) spaces;
    Map positions;
} Recorder;

// `line` names the space and the configuration as a journal's does.
void recorder_add(Recorder *recorder, const cJSON *line, double time_us);
// Empties the recorder into `recordings`. `ok` is whether the trials were read without an error.
bool recorder_finish(Recorder *recorder, bool ok, const char *origin, Recordings *recordings,
                     Error *error);

// recording_import.c: Kernel Tuner's caches, and T4 files.
bool recording_is_foreign(const cJSON *root);
// For one that isn't JSON as Python or an ended run left it. It changes the text, and sets no
// error.
bool recording_parse_foreign(Text *text, const char *path, Document *document, Strings *notes,
                             Error *error);
bool recordings_import(const Document *document, Recordings *recordings);

// An empty one, of the object's `device`, `layer` and `kernel`.
Recording recording_new(const cJSON *object);
// Multiplies a space's `size` by a tunable's number of values. Returns false past the limits.
bool recording_grow_size(int64_t *size, size_t values);
// The recording must outlive it.
Space recording_space(const Recording *recording);
Point recording_point(const Recording *recording, int64_t index);
// NULL for an invalid point.
const RecordedPoint *recording_find(const Recording *recording, const Point *point);
