#include "select/snapshot.h"

#include "cache/cache.h"
#include "select/findings.h"
#include "select/nearest.h"

#include <string.h>

struct Snapshot {
    Selector selector;
    Strings forced, denied;
    Cache *cache, *offline;
    bool borrows;
    Neighbours *neighbours;
    uint64_t findings_revision;
};

Snapshot *snapshot_new(const Selector *selector)
{
    Snapshot *snapshot = xmalloc(sizeof *snapshot);
    *snapshot = (Snapshot){*selector,
                           strings_copy(selector->forced),
                           strings_copy(selector->denied),
                           cache_retain(selector->cache),
                           cache_retain(selector->offline),
                           selector->neighbours != NULL};
    snapshot->selector.forced = &snapshot->forced;
    snapshot->selector.denied = &snapshot->denied;
    snapshot->selector.neighbours = NULL;
    snapshot->selector.planned = NULL;
    snapshot->findings_revision = findings_revision();
    return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    neighbours_free(snapshot->neighbours);
    cache_release(snapshot->cache);
    cache_release(snapshot->offline);
    strings_free(&snapshot->forced);
    strings_free(&snapshot->denied);
    free(snapshot);
}

const Selector *snapshot_selector(Snapshot *snapshot)
{
    Selector *selector = &snapshot->selector;
    if (snapshot->borrows && !snapshot->neighbours)
        selector->neighbours = snapshot->neighbours =
            neighbours_update(NULL, selector->cache, selector->device);
    return selector;
}

static bool same_patterns(const Strings *a, const Strings *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->items[i], b->items[i]) == 0;
    return same;
}

bool snapshot_matches(const Snapshot *snapshot, const Selector *selector)
{
    const Selector *own = &snapshot->selector;
    return own->catalog == selector->catalog && own->device == selector->device &&
           own->cache == selector->cache && own->offline == selector->offline &&
           snapshot->borrows == (selector->neighbours != NULL) &&
           snapshot->findings_revision == findings_revision() &&
           same_patterns(own->forced, selector->forced) &&
           same_patterns(own->denied, selector->denied);
}
