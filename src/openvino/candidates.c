#include "openvino/candidates.h"

#include "base/file.h"
#include "base/hash.h"
#include "openvino/kernel_source.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// It is part of the file's name, so a new form or way of probing starts afresh.
#define FORM "2"

static bool has_fused_operation(const OvLayer *layer, int position)
{
    SCOPED char *prefix = xasprintf("FUSED_OP%d_", position);
    vector_each (macro, &layer->macros)
        if (text_starts_with(*macro, prefix))
            return true;
    return false;
}

int openvino_count_fused(const OvLayer *layer)
{
    int count = 0;
    while (has_fused_operation(layer, count))
        count++;
    // An activation that follows a convolution may become the convolution's own.
    return count + (layer->kind && macros_find(&layer->macros, "ACTIVATION_FUNC_0"));
}

char *openvino_layer_fusion(const OvLayer *layer)
{
    Text fusion = {0};
    const char *bias = macros_find(&layer->macros, "BIAS_TERM");
    text_append(&fusion, bias && strcmp(bias, "0") != 0 ? "bias" : "");
    for (int i = 0; has_fused_operation(layer, i); i++) {
        text_separate(&fusion, " ");
        text_append(&fusion, "fused");
    }
    return text_take(&fusion);
}

static OvKeyCandidates *find_key(const OvCandidates *known, const char *key, const char *fusion)
{
    vector_each (of_key, &known->keys)
        if (strcmp(of_key->key, key) == 0 && strcmp(of_key->fusion, fusion) == 0)
            return of_key;
    return NULL;
}

OvKeyCandidates *openvino_candidates_of(const OvCandidates *known, const OvLayer *layer)
{
    SCOPED char *fusion = openvino_layer_fusion(layer);
    return layer->key ? find_key(known, layer->key, fusion) : NULL;
}

OvCandidate *openvino_candidate_named(const OvKeyCandidates *of_key, const char *kernel)
{
    for (size_t i = 0; of_key && i < of_key->candidates.count; i++)
        if (strcmp(of_key->candidates.items[i].kernel, kernel) == 0)
            return &of_key->candidates.items[i];
    return NULL;
}

static void free_key(OvKeyCandidates *of_key)
{
    vector_each (candidate, &of_key->candidates) {
        vector_each (config, &candidate->configs)
            free(config->config);
        vector_free(&candidate->configs);
        free(candidate->kernel);
    }
    vector_free(&of_key->candidates);
    free(of_key->kind);
    free(of_key->key);
    free(of_key->fusion);
}

static bool is_within(const cJSON *number, int64_t least, int64_t most)
{
    return json_is_integer(number) && number->valuedouble >= (double)least &&
           number->valuedouble <= (double)most;
}

static bool parse_candidate(const cJSON *object, OvKeyCandidates *of_key)
{
    if (!*json_string(object, "kernel") ||
        !is_within(json_get(object, "probed"), 0, OV_MOST_INDICES) ||
        !is_within(json_get(object, "defaults_in_row"), 0, OV_MOST_INDICES))
        return false;
    vector_push(&of_key->candidates,
                (OvCandidate){xstrdup(json_string(object, "kernel")),
                              .probed = json_integer(object, "probed"),
                              .defaults_in_row = json_integer(object, "defaults_in_row"),
                              .complete = json_bool(object, "complete")});
    OvCandidate *candidate = vector_last(&of_key->candidates);
    const cJSON *pair;
    cJSON_ArrayForEach (pair, json_get(object, "configs")) {
        const cJSON *index = cJSON_GetArrayItem(pair, 0), *config = cJSON_GetArrayItem(pair, 1);
        bool is_first = !candidate->configs.count;
        int64_t least = is_first ? -1 : vector_last(&candidate->configs)->index + 1;
        if (!is_within(index, least, is_first ? -1 : candidate->probed - 1) ||
            !cJSON_IsString(config))
            return false;
        vector_push(&candidate->configs, (OvConfig){index->valueint, xstrdup(config->valuestring)});
    }
    return candidate->configs.count > 0;
}

void openvino_candidates_parse(OvCandidates *known, const char *text)
{
    cJSON *root = cJSON_Parse(text), *row, *candidate;
    cJSON_ArrayForEach (row, json_get(root, "keys")) {
        OvKeyCandidates of_key = {xstrdup(json_string(row, "kind")),
                                  xstrdup(json_string(row, "key")),
                                  xstrdup(json_string(row, "fusion"))};
        bool ok = *of_key.kind && *of_key.key && !find_key(known, of_key.key, of_key.fusion);
        cJSON_ArrayForEach (candidate, json_get(row, "candidates"))
            ok = ok && parse_candidate(candidate, &of_key);
        if (ok && of_key.candidates.count)
            vector_push(&known->keys, of_key);
        else
            free_key(&of_key);
    }
    cJSON_Delete(root);
}

static char *key_text(const OvKeyCandidates *of_key)
{
    cJSON *row = cJSON_CreateObject();
    json_add_string(row, "kind", of_key->kind);
    json_add_string(row, "key", of_key->key);
    json_add_string(row, "fusion", of_key->fusion);
    cJSON *candidates = cJSON_AddArrayToObject(row, "candidates");
    vector_each (candidate, &of_key->candidates) {
        cJSON *object = json_append_object(candidates);
        json_add_string(object, "kernel", candidate->kernel);
        json_add_integer(object, "probed", candidate->probed);
        json_add_integer(object, "defaults_in_row", candidate->defaults_in_row);
        cJSON_AddBoolToObject(object, "complete", candidate->complete);
        cJSON *configs = cJSON_AddArrayToObject(object, "configs");
        vector_each (config, &candidate->configs) {
            cJSON *pair = cJSON_CreateArray();
            cJSON_AddItemToArray(pair, cJSON_CreateNumber((double)config->index));
            cJSON_AddItemToArray(pair, cJSON_CreateString(config->config));
            cJSON_AddItemToArray(configs, pair);
        }
    }
    return json_finish(row);
}

// The newest keys that fit the limit.
char *openvino_candidates_text(const OvCandidates *known)
{
    SCOPED_STRINGS Strings rows = {0};
    vector_each (of_key, &known->keys)
        vector_push(&rows, key_text(of_key));
    size_t first = rows.count, size = sizeof "{\"keys\":[\n\n]}\n";
    while (first && (size += strlen(rows.items[first - 1]) + 2) <= OV_MOST_CANDIDATE_BYTES)
        first--;
    SCOPED char *joined = strings_join(&rows, first, ",\n");
    char *text = xasprintf("{\"keys\":[\n%s\n]}\n", joined);
    return text;
}

static void read_file(OvCandidates *known)
{
    Error error;
    SCOPED char *text = file_read_text(known->path, OV_MOST_CANDIDATE_BYTES, &error);
    if (text)
        openvino_candidates_parse(known, text);
}

bool openvino_candidates_save(OvCandidates *known, Error *error)
{
    // Another process may have probed other keys meanwhile.
    read_file(known);
    SCOPED char *folder = file_folder_of(known->path), *text = openvino_candidates_text(known);
    return file_make_folders(folder, error) &&
           file_write_atomic(known->path, text, strlen(text), error);
}

OvCandidates *openvino_candidates_open(const OvInstallation *installation, const Device *device)
{
    SCOPED char *profile = json_finish(device_to_json(device));
    uint64_t hash = hash_string(hash_string(installation->build, FORM), profile);
    // These change the plugin's choices.
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, "OV_GPU_"))
            hash = hash_string(hash, *variable);
    SCOPED char *name = xasprintf("openvino/%s-%016" PRIx64 ".json", installation->version, hash);
    OvCandidates *known = xcalloc(1, sizeof *known);
    known->path = file_data_path(name);
    read_file(known);
    return known;
}

void openvino_candidates_free(OvCandidates *known)
{
    if (!known)
        return;
    vector_each (of_key, &known->keys)
        free_key(of_key);
    vector_free(&known->keys);
    free(known->path);
    free(known);
}

// A kernel's name is a whole string, or the end of a longer one that the linker merged it with.
// Names of templates come along, which no layer then obeys.
static void add_names(const Text *file, const char *prefix, Strings *names)
{
    const char *end = file->data + file->length;
    for (const char *at = file->data; (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix)));
         at++) {
        size_t length =
            strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        // These take only int8 input, and so are never looked up.
        bool is_int8 = strstr(at, "imad") || strstr(at, "gpu_MMAD") || strstr(at, "gpu_mmad_b_fs_");
        if (!at[length] && !is_int8 && !strings_contain(names, at))
            strings_add(names, at);
    }
}

// A kernel may have a template for each type, whose name is its own with _fp16 or _fp32.
static void drop_typed_templates(Strings *names)
{
    Strings kept = {0};
    vector_each (name, names) {
        bool is_typed = text_ends_with(*name, "_fp16") || text_ends_with(*name, "_fp32");
        SCOPED char *stem = xstrndup(*name, strlen(*name) - strlen("_fp16"));
        if (!is_typed || !strings_contain(names, stem))
            strings_add(&kept, *name);
    }
    strings_free(names);
    *names = kept;
}

bool openvino_kernel_names(const OvInstallation *installation, const char *kind, Strings *names,
                           Error *error)
{
    SCOPED Text file = {0};
    bool ok = file_read(installation->plugin, 1024 * MEBIBYTE, &file, error);
    bool convolves = strcmp(kind, "CONVOLUTION") == 0;
    if (ok && file.length)
        add_names(&file, convolves ? "convolution_gpu_" : "fully_connected_gpu_", names);
    if (ok && file.length && convolves)
        add_names(&file, "gen9_common_conv_fwd_", names);
    drop_typed_templates(names);
    strings_sort(names);
    return ok;
}
