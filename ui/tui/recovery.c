#include "ui/tui/recovery.h"

#include "context/caches.h"
#include "ui/tui/explorer.h"
#include "ui/unsaved.h"

static void retire_script(Explorer *explorer, bool runs)
{
    Error error;
    char *path = unsaved_find_script(), *script = path ? unsaved_take_script(path, &error) : NULL;
    if (path && !script)
        explorer_say(explorer, STYLE_BAD, "error: %s", error.message);
    else if (script && runs)
        runner_run(explorer, ORIGIN_START, "%s", script);
    free(script);
    free(path);
}

static void restore_script(Explorer *explorer)
{
    retire_script(explorer, true);
}

static void discard_script(Explorer *explorer)
{
    retire_script(explorer, false);
}

void recovery_offer(Explorer *explorer)
{
    static const Answer for_script[] = {
        {"r", "recover", .run = restore_script},
        {"d", "discard", .run = discard_script},
        {0},
    };
    static const Answer for_cache[] = {
        {"r", "recover", "cache recover"},
        {"d", "discard", "cache recover --discard"},
        {0},
    };
    char *script = unsaved_find_script(), *offer = open_caches_recovery_offer();
    if (script)
        explorer_ask(explorer, "Recover unsaved work?",
                     xasprintf("An earlier run ended with unsaved layers or picks in a merge. "
                               "They are kept in %s.",
                               script),
                     for_script);
    if (offer)
        explorer_ask(explorer, "Recover unsaved edits?", offer, for_cache);
    free(script);
}
