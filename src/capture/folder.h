// A capture's folder, and the counts in it that the layer keeps.
#pragma once

#include "base/error.h"
#include "capture/layer_files.h"

#define DEFAULT_CAPTURE_BYTES (UINT64_C(4) << 30)

bool capture_is_folder(const char *path);
// The caller frees them.
CaptureCounts *capture_folder_counts(const char *path, Error *error);

// A folder that a program is being captured into.
typedef struct {
    char *path; // absolute
    int lock;
    uint64_t processes, launches; // of earlier captures
} CaptureSession;

// Takes a new or empty folder, or that of an earlier capture, which is then added to. Launches
// whose data that one couldn't save are tried again.
bool capture_session_begin(CaptureSession *session, const char *path, uint64_t most_bytes,
                           Error *error);
void capture_session_end(CaptureSession *session);
// Of all kinds, listed or not.
uint64_t capture_counts_launches(const CaptureCounts *counts);
