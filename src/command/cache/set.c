// The edits that name their entries: cache set, rm, pin and unpin.
#include "command/cache/editing.h"
#include "context/edit/set_entry.h"

#include <string.h>

static bool run_set(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    const char *rows = invocation_value(invocation, "rows");
    size_t first = rows ? 0 : 1;
    Strings notes = {0};
    EntrySetting setting = {
        invocation_argument(invocation, first), invocation_argument(invocation, first + 1),
        invocation_value(invocation, "config"), invocation_has(invocation, "anyway"), &notes};
    if (!setting.name || !*setting.name || invocation->arguments.count > first + 2)
        return error_set(error, ERROR_USAGE,
                         "cache set takes KEY or --rows, then KERNEL, then an INDEX or tunables");
    Editing editing;
    if (!editing_begin(&editing, NULL, workspace, invocation, outcome, error))
        return false;
    Edit *edit = edit_begin(editing.editor.cache);
    SCOPED_WITH(entry_key_free) EntryKey found = {0};
    bool ok = rows ? set_entry_in_rows(&editing.editor, edit, rows, setting, error)
                   : set_entry_by_key(&editing.editor, edit, invocation->arguments.items[0],
                                      setting, &found, error);
    if (found.key) {
        rows_add_units(outcome->data, found.units);
        json_add_string(outcome->data, "key", found.key);
    }
    outcome_take_notes(outcome, &notes);
    if (ok)
        return editing_finish(&editing, edit, "set", error);
    cache_release(edit_finish(edit));
    return false;
}

// rm, pin and unpin.
static bool run_on_entries(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                           Error *error)
{
    const char *name = invocation->command->name, *rows = invocation_value(invocation, "rows");
    bool removes = strcmp(name, "cache rm") == 0, pins = strcmp(name, "cache pin") == 0;
    if (!rows && !invocation->arguments.count)
        return error_set(error, ERROR_USAGE, "%s needs a KEY or --rows", name);
    Editing editing;
    SCOPED CacheEntries entries = {0};
    Strings notes = {0};
    bool ok = editing_begin(&editing, NULL, workspace, invocation, outcome, error) &&
              entry_key_select(&editing.editor, rows, &invocation->arguments,
                               removes ? TO_REMOVE : TO_PIN, &entries, &notes, error);
    outcome_take_notes(outcome, &notes);
    if (!ok)
        return false;
    Edit *edit = cache_editor_begin(&editing.editor);
    vector_each (entry, &entries) {
        if (removes)
            edit_remove(edit, *entry);
        else
            set_entry_pinned(editing.editor.cache, edit, *entry,
                             invocation_value(invocation, "tuned-on"), pins);
    }
    outcome->status = entries.count ? STATUS_OK : STATUS_NO;
    const char *done = pins ? "pinned" : "unpinned";
    return editing_finish(&editing, edit, removes ? "removed" : done, error);
}

// clang-format off
#define KEY_OPTIONS                                                                               \
    {"units", "N", "The section, for devices with N compute units; default: the device's"},       \
    {"kind", "SECTION", "The section of a version_2 key that tunescope can't read: CONVOLUTION"}, \
    DRY_RUN_OPTION
#define ROWS_OPTION {"rows", "LIST", "The entries at these places in the file, as in 3,7-9"}
// clang-format on

static const Option set_options[] = {
    KEY_OPTIONS,
    ROWS_OPTION,
    {"config", "NAME=VALUE,...", "The tunables, in place of an index"},
    {"anyway", NULL, "Even if the catalog says that the kernel can't run it"},
    SIDE_EFFECTS_OPTION,
    {0},
};

static const Option rm_options[] = {KEY_OPTIONS, ROWS_OPTION, SIDE_EFFECTS_OPTION, {0}};

static const Option pin_options[] = {
    KEY_OPTIONS,
    ROWS_OPTION,
    {"tuned-on", "NAME", "Only the records of devices with this in their name"},
    {0},
};

const Command cache_set_commands[] = {
    {"cache set", "KEY KERNEL [INDEX|NAME=VALUE,...]", 1, 3, COMPLETE_KERNEL, set_options,
     "Give an entry a kernel and a configuration",
     "KEY is a hash, a version_2 key, or a layer's name or spec; --rows takes its place. The "
     "entry's records are dropped. A layer or named tunables must pass the catalog's checks; with "
     "a bare key and index, a mismatch is only noted. Under the openvino catalog KEY may be a row: "
     "the model is compiled again, what the plugin wouldn't obey is refused, and a folder beside "
     "the cache lets your program read it.",
     run_set},
    {"cache rm", "[KEY...]", 0, ANY_NUMBER, COMPLETE_LAYER, rm_options,
     "Remove entries, with their duplicates",
     "--rows removes just those rows. Exit status 1 when there is nothing to remove.",
     run_on_entries},
    {"cache pin", "[KEY...]", 0, ANY_NUMBER, COMPLETE_LAYER, pin_options,
     "Keep tuning from replacing entries", NULL, run_on_entries},
    {"cache unpin", "[KEY...]", 0, ANY_NUMBER, COMPLETE_LAYER, pin_options,
     "Let tuning replace entries again", NULL, run_on_entries},
    {0},
};
