// cache decode.
#include "cache/decode/decode.h"

#include "base/clock.h"
#include "cache/inspect/hash_set.h"
#include "command/cache/read_job.h"
#include "layer/spec.h"

#include <inttypes.h>

enum { DEFAULT_SECONDS = 60 };

typedef struct {
    LayerList hints;
    double start, seconds;
    int64_t limit;
} Decoding;

static void add_names(cJSON *names, const Cache *cache, KeyNames *key_names, int64_t limit)
{
    SCOPED_WITH(hash_set_free) HashSet set = hash_set_of(cache);
    for (size_t i = 0; i < set.hashes.count && limit; i++) {
        const KeyName *name = key_names_hash_name(key_names, set.hashes.items[i]);
        Layer layer;
        if (!name || !spec_parse(name->spec, &layer, IGNORE_ERROR))
            continue;
        cJSON *row = json_append_object(names);
        json_add_owned(row, "hash", xasprintf("%" PRIu64, set.hashes.items[i]));
        json_add_string(row, "layer", name->spec);
        json_add_owned(row, "params", key_variant_params(&layer, name->key_variant));
        json_add_string(row, "spelling", key_variant_names.names[name->key_variant]);
        limit--;
    }
}

// The names are in the result in any case, so a data folder that can't be written is only noted.
static void remember_names(ReadJob *read_job)
{
    SCOPED char *path = open_caches_names_path();
    Error error;
    if (!key_names_save(read_job->describer.key_names, path, &error))
        outcome_note(read_job->outcome, "The names won't be remembered: %s.", error.message);
}

static bool work(ReadJob *read_job, Error *error)
{
    (void)error;
    const Decoding *decoding = read_job->product;
    const Cache *cache = read_job->cache;
    KeyNames *key_names = read_job->describer.key_names;
    DecodeReport report = decode_cache(cache, &decoding->hints, key_names,
                                       decoding->start + 0.98 * decoding->seconds, read_job->task);
    if (report.named)
        remember_names(read_job);
    cJSON *data = read_job->outcome->data;
    json_add_integer(data, "hashes", (int64_t)report.hashes);
    json_add_integer(data, "named", (int64_t)report.named);
    json_add_integer(data, "new", (int64_t)(report.named - report.named_before));
    json_add_real(data, "candidates", report.candidates);
    json_add_real(data, "false_match_chance", decode_false_match_chance(&report));
    if (invocation_has(read_job->invocation, "limit"))
        json_add_integer(data, "limit", decoding->limit);
    add_names(cJSON_AddArrayToObject(data, "names"), cache, key_names, decoding->limit);
    json_add_real(data, "seconds", clock_now() - decoding->start);
    return true;
}

static void release(void *product)
{
    layer_list_free(&((Decoding *)product)->hints);
    free(product);
}

static bool run_decode(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    ReadJobType type = {work, NEEDS_FILE | NEEDS_NAMES, NULL, release};
    Decoding decoding = {.start = clock_now(), .seconds = DEFAULT_SECONDS, .limit = INT32_MAX};
    if (!invocation_duration(invocation, "budget", &decoding.seconds, error) ||
        !invocation_integer(invocation, "limit", 0, INT32_MAX, &decoding.limit, error))
        return false;
    ReadJob *read_job = read_job_start(type, workspace, invocation, outcome, error);
    if (!read_job)
        return false;
    decoding.hints = layer_list_copy(&workspace->context->layers);
    read_job->product = xmalloc(sizeof decoding);
    *(Decoding *)read_job->product = decoding;
    return true;
}

static const Option options[] = {
    {"budget", "TIME", "How long to search; default: 60s"},
    {"limit", "N", "List at most this many names; default: 20 as text, and all as JSON"},
    {0},
};

const Command cache_decode_commands[] = {
    {"cache decode", "[FILE]", 0, 1, COMPLETE_PATH, options,
     "Find the layers behind a cache's hashes",
     "It hashes the open layers, the file's own version_2 keys, and then ever less likely shapes, "
     "learning from each one found. Names are kept in the data folder, for `cache list`, `diff` "
     "and `lint` and for the next search. Cancelling keeps what was found.",
     run_decode},
    {0},
};
