// Work that no file has, and keeping it when there is nobody to ask, as after a hang-up. The cache
// keeps its own edits; layers and a merge are kept as a script in the data folder.
#pragma once

#include "command/workspace.h"

typedef enum { UNSAVED_CACHE, UNSAVED_MERGE, UNSAVED_LAYERS, UNSAVED_COUNT } Unsaved;

bool unsaved_has(const Workspace *workspace, Unsaved kind);
// Whether the command would open other layers in place of unsaved ones.
bool unsaved_layers_at_stake(const Workspace *workspace, const Strings *words);
// Returns what became of the work, for the user, or NULL when there was none. The caller frees it.
char *unsaved_keep(Workspace *workspace);
// Whether the file is one of those that work was kept in, and so none of the user's own.
bool unsaved_is_kept(const char *path);
// The path of the oldest script that is kept, or NULL. The caller frees it.
char *unsaved_find_script(void);
// Reads it, and sets it aside so that it isn't found again. The caller frees the text.
char *unsaved_take_script(const char *path, Error *error);
