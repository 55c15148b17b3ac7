// What tunescope and its OpenCL layer exchange: two files that both map into memory, so that every
// process of a program counts in one place, and a crash loses no count.
#pragma once

#include "base/hash.h"

#include <inttypes.h>
#include <stdatomic.h>

// The absolute path of a capture's folder, or that of a file with a WinnerTable.
#define CAPTURE_VARIABLE "TUNESCOPE_LAYER_CAPTURE"
#define APPLY_VARIABLE "TUNESCOPE_LAYER_APPLY"

// In a capture's folder.
#define COUNTS_FILE "counts"
#define PROGRAMS_FOLDER "programs"
#define SOURCE_FILE PROGRAMS_FOLDER "/%016" PRIx64 ".cl"
#define OPTIONS_FILE PROGRAMS_FOLDER "/%016" PRIx64 ".options"
// Named by the hash of a binary, which it holds after its program's id.
#define BINARY_FILE PROGRAMS_FOLDER "/%016" PRIx64 ".binary"
#define LAUNCHES_FOLDER "launches"
#define LAUNCH_FOLDER LAUNCHES_FOLDER "/%016" PRIx64
#define RECORD_FILE LAUNCH_FOLDER "/record"
#define BEFORE_FILE LAUNCH_FOLDER "/%zu.before"
#define AFTER_FILE LAUNCH_FOLDER "/%zu.after" // absent if the launch left the buffer as it was

// Between the sources of a program that was linked from several.
#define UNIT_SEPARATOR "\n// tunescope: another compilation unit\n"

enum { MOST_SOURCE_BYTES = 16 << 20, MOST_BINARY_BYTES = 256 << 20 };
enum { MOST_DISTINCT_LAUNCHES = 2000, LAUNCH_SLOTS = 4096, MOST_CAPTURED_ARGUMENTS = 1024 };

// Never 0. The source has its includes in place.
static inline uint64_t program_id(const char *source, const char *options)
{
    return hash_string(hash_bytes(hash_string(HASH_START, source), "", 1), options) | 1;
}

// Unused dimensions are 0, and so is a local size that is left to the driver.
typedef struct {
    uint64_t offset[3], global[3], local[3];
} LaunchSizes;

typedef struct {
    _Atomic uint64_t key;    // 0 while the slot is free
    _Atomic uint64_t number; // from 1, in the order of first launches
    _Atomic uint64_t launches, timed_launches, nanoseconds;
    _Atomic uint64_t is_claimed; // by the thread that saves it
    // The driver sets these, right after the data, in case the program ends before it next calls.
    _Atomic uint32_t has_inputs, has_outputs;
} LaunchCount;

#define COUNTS_MAGIC "tunescope capture 1\n"

typedef struct {
    char magic[24];
    _Atomic uint64_t processes; // that have loaded the layer
    _Atomic uint64_t distinct, unlisted_launches;
    _Atomic uint64_t bytes, most_bytes;
    LaunchCount slots[LAUNCH_SLOTS];
} CaptureCounts;

// A position from the start of the table's file, or 0 for none. A text there ends with NUL.
typedef uint64_t TablePosition;

// A source with its options, or without options a binary that was built from one.
typedef struct {
    uint64_t id, length;
    TablePosition bytes, options;
} TableProgram;

typedef struct {
    uint64_t program;
    TablePosition entry, device, driver;
    LaunchSizes sizes;
    uint64_t local[3];
    TablePosition source, options; // to build it again, if its options differ
    _Atomic uint64_t applied, failed;
} TableWinner;

#define TABLE_MAGIC "tunescope winners 1\n"

typedef struct {
    char magic[24];
    _Atomic uint64_t processes;
    uint64_t program_count, winner_count;
    TablePosition programs, winners;
} WinnerTable;
