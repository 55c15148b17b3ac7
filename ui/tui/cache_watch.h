// Notices, without polling, that someone else has changed the open cache's file.
#pragma once

#include "ui/tui/explorer.h"

typedef struct {
    int descriptor; // readable when something happened in the file's folder
    int folder;     // inotify's watch, or -1
    char *path;
    bool stirred;
} Watch;

Watch watch_new(void);
void watch_free(Watch *watch);
// Follows the open cache, and folds in what others wrote to it. Returns whether it changed.
bool watch_serve(Watch *watch, Explorer *explorer);
