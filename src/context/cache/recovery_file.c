#include "context/cache/recovery_file.h"

#include "base/file.h"
#include "base/shell_words.h"
#include "model/layers_file.h"

#include <string.h>

enum { RECOVERY_VERSION = 1 };

char *recovery_text(const Draft *draft, const char *path)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "tunescope_recovery", RECOVERY_VERSION);
    json_add_string(root, "cache", path);
    SCOPED_CACHE Cache *base = draft_base(draft);
    json_add_string(root, "base", cache_text(base)->data);
    json_add_string(root, "edited", cache_text(draft_cache(draft))->data);
    return json_finish(root);
}

// The next start may be in another folder.
static cJSON *absolute_path(const char *path)
{
    SCOPED char *absolute = realpath(path, NULL);
    return cJSON_CreateString(absolute ? absolute : path);
}

static void add_merge(const MergeSession *session, cJSON *root)
{
    cJSON *sides = cJSON_AddArrayToObject(root, "merge"),
          *picks = cJSON_AddObjectToObject(root, "picks");
    vector_each (path, &session->paths)
        cJSON_AddItemToArray(sides, absolute_path(*path));
    if (session->base_path)
        cJSON_AddItemToObject(root, "merge_base", absolute_path(session->base_path));
    for (size_t i = 0; i < session->merge->contested; i++) {
        const MergeRow *row = &session->merge->rows.items[i];
        SCOPED char *entry = cache_address_name(row->address);
        if (row->side != NO_SIDE)
            json_add_integer(picks, entry, row->side + 1);
    }
}

char *recovery_session_text(const LayerList *layers, const MergeSession *session)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "tunescope_recovery", RECOVERY_VERSION);
    if (layers)
        json_add_owned(root, "layers", layers_file_format(layers, ""));
    if (session)
        add_merge(session, root);
    return json_finish(root);
}

static bool read_session(const cJSON *root, const char *file, Recovery *recovery, Error *error)
{
    json_each (item, json_get(root, "merge"))
        strings_add(&recovery->sides, cJSON_IsString(item) ? item->valuestring : "");
    recovery->merge_base = xstrdup(cJSON_GetStringValue(json_get(root, "merge_base")));
    json_each (item, json_get(root, "picks"))
        vector_push(&recovery->picks,
                    (RecoveryPick){xstrdup(item->string), .side = item->valueint});
    recovery->has_layers = cJSON_IsString(json_get(root, "layers"));
    return layers_file_parse(json_string(root, "layers"), file, &recovery->layers, error);
}

static bool read_json(const char *file, Recovery *recovery, Error *error)
{
    SCOPED char *text = file_read_text(file, 4096 * MEBIBYTE, error);
    SCOPED_JSON cJSON *root = text ? json_parse(text, file, error) : NULL;
    bool ok = root != NULL, is_known = json_integer(root, "tunescope_recovery") == RECOVERY_VERSION;
    if (is_known && *json_string(root, "cache")) {
        recovery->path = xstrdup(json_string(root, "cache"));
        ok = (recovery->base = cache_from_string(json_string(root, "base"), file, error)) &&
             (recovery->edited = cache_from_string(json_string(root, "edited"), file, error));
    } else if (is_known) {
        ok = read_session(root, file, recovery, error);
    }
    return ok;
}

// One of "open FILE", "merge open FILE... [--base FILE]" and "merge pick ROW SIDE".
static bool read_statement(const Strings *words, Recovery *recovery, Error *error)
{
    char **word = words->items;
    if (words->count == 2 && strcmp(word[0], "open") == 0 && !recovery->has_layers) {
        recovery->has_layers = true;
        return layers_file_read(word[1], &recovery->layers, error);
    }
    bool merges = words->count >= 4 && strcmp(word[0], "merge") == 0;
    if (merges && strcmp(word[1], "pick") == 0) {
        vector_push(&recovery->picks,
                    (RecoveryPick){NULL, strtoll(word[2], NULL, 10), strtoll(word[3], NULL, 10)});
        return true;
    }
    if (!merges || strcmp(word[1], "open") != 0 || recovery->sides.count)
        return error_set(error, ERROR_INPUT, "a kept script has no such command as '%s'", word[0]);
    bool has_base = strcmp(word[words->count - 2], "--base") == 0;
    recovery->merge_base = xstrdup(has_base ? word[words->count - 1] : NULL);
    for (size_t i = 2; i < words->count - (has_base ? 2 : 0); i++)
        strings_add(&recovery->sides, word[i]);
    return true;
}

static bool read_script(const char *file, Recovery *recovery, Error *error)
{
    SCOPED char *text = file_read_text(file, 64 * MEBIBYTE, error);
    SCOPED_WITH(statements_free) Statements statements = {0};
    bool ok = text && (words_split(text, &statements) ||
                       error_set(error, ERROR_INPUT, "%s: " OPEN_QUOTE_MESSAGE, file));
    vector_each (statement, &statements)
        ok = ok && (read_statement(&statement->words, recovery, error) ||
                    error_prefix(error, "%s:%zu", file, statement->line));
    return ok;
}

bool recovery_read(const char *file, Recovery *recovery, Error *error)
{
    *recovery = (Recovery){0};
    bool ok =
        (text_ends_with(file, ".script") ? read_script : read_json)(file, recovery, error) &&
        (recovery->path || recovery->has_layers || recovery->sides.count ||
         error_set(error, ERROR_INPUT, "%s isn't a recovery file that this release knows", file));
    if (!ok)
        recovery_free(recovery);
    return ok;
}

void recovery_free(Recovery *recovery)
{
    free(recovery->path);
    cache_release(recovery->base);
    cache_release(recovery->edited);
    layer_list_free(&recovery->layers);
    strings_free(&recovery->sides);
    free(recovery->merge_base);
    vector_each (pick, &recovery->picks)
        free(pick->entry);
    vector_free(&recovery->picks);
    *recovery = (Recovery){0};
}
