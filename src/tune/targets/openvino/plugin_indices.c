// The plugin's indices as tunables. The table only bounds and arranges a search: each trial's
// compile shows what its index really gave.
#include "base/number.h"
#include "tune/targets/openvino/plugin_internal.h"

#include <inttypes.h>
#include <string.h>

// Most kernels have an index for each scheduling option, which only Intel's compiler is given.
enum { MODES = 3, LARGEST_BLOCK = 60, BLOCKS = 47 };

// In the order of the plugin's loops.
static const struct {
    const char *name;
    int values[11];
} block_tunables[] = {
    {"block_width", {1, 2, 4, 5, 6, 8, 10, 12, 14, 16}},
    {"block_height", {1, 2, 3, 4, 5}},
    {"prefetch", {1, 2, 3, 4, 5, 6, 8, 10}},
};

static const struct {
    const char *kernel;
    int64_t count;
    size_t block_tunables;
} index_counts[] = {
    {"convolution_gpu_bfyx_os_iyx_osv16", 8 * (int64_t)BLOCKS, 3},
    {"convolution_gpu_bfyx_os_iyx_osv32", BLOCKS, 2},
    {"convolution_gpu_bfyx_f16", 0},
    {"convolution_gpu_bfyx_to_bfyx_f16", 9},
    {"convolution_gpu_fs_byx_fsv32", 48},
    {"convolution_gpu_fs_byx_fsv32_1x1", 126},
    {"convolution_gpu_bfyx_to_fs_byx_fsv32", 267},
    {"fully_connected_gpu_bs_f_bsv16_b1", 0},
    {"fully_connected_gpu_fs_byx_fsv32", 0},
    {"fully_connected_gpu_bf_tiled", OV_MOST_INDICES},
};

static double number_of(const TuneConfig *config, size_t tunable)
{
    return tune_config_value(config, tunable).number;
}

// -1 and more for an index, and less for choices that stand for none.
static int64_t index_of(const TuneConfig *config)
{
    const PluginKernel *kernel = config->kernel->handle;
    const TunableList *tunables = &config->kernel->tunables;
    const char *word = tune_config_value(config, 0).word;
    for (size_t i = 1; i < tunables->count; i++) {
        const char *other = tune_config_value(config, i).word;
        if (word && other ? strcmp(word, other) != 0 : word != other)
            return -2;
    }
    if (word)
        return *word == '#' ? kernel->odd_index : -1;
    if (tunables->count == 1)
        return config->choice[0];
    if (number_of(config, 0) * number_of(config, 1) > LARGEST_BLOCK)
        return -2;
    int64_t block = config->choice[1];
    for (size_t width = 0; width < config->choice[0]; width++)
        for (const int *height = block_tunables[1].values; *height; height++)
            block += block_tunables[0].values[width] * *height <= LARGEST_BLOCK;
    return block * (kernel->index_count / BLOCKS) + config->choice[2];
}

bool plugin_config_exists(const TuneConfig *config)
{
    return index_of(config) >= -1;
}

void plugin_config_set_index(TuneConfig *config, int64_t index)
{
    const TunableList *tunables = &config->kernel->tunables;
    for (size_t position = 0;; position++) {
        size_t rest = position;
        for (size_t i = tunables->count; i-- > 0; rest /= tunables->items[i].values.count)
            config->choice[i] = (uint16_t)(rest % tunables->items[i].values.count);
        if (index_of(config) == index)
            return;
    }
}

PluginKernel *plugin_kernel_new(const char *name, const PluginTuning *tuning,
                                const OvCandidate *known, int64_t baseline_index)
{
    PluginKernel *kernel = xmalloc(sizeof *kernel);
    *kernel = (PluginKernel){{name, tuning->fingerprint, .handle = kernel, .index_of = index_of},
                             tuning->model.device->intel.ip_version ? MODES : 0,
                             .known = known};
    TunableList *tunables = &kernel->kernel.tunables;
    for (size_t row = 0; row < COUNT_OF(index_counts); row++) {
        if (strcmp(index_counts[row].kernel, name) != 0)
            continue;
        kernel->index_count = index_counts[row].count;
        for (size_t i = 0; i < index_counts[row].block_tunables; i++) {
            vector_push(tunables, (TunableValues){xstrdup(block_tunables[i].name)});
            for (const int *value = block_tunables[i].values; *value; value++)
                tunable_add_value(vector_last(tunables), (TunableValue){*value});
        }
    }
    if (!tunables->count) {
        if (known && known->configs.count)
            kernel->index_count = clamp_i64(vector_last(&known->configs)->index + 1,
                                            kernel->index_count, OV_MOST_INDICES);
        vector_push(tunables, (TunableValues){xstrdup("index")});
        for (int64_t index = 0; index < kernel->index_count; index++)
            tunable_add_value(tunables->items, (TunableValue){(double)index});
    }
    kernel->odd_index = baseline_index >= kernel->index_count ? baseline_index : -2;
    SCOPED char *usual = xstrdup("default"), *odd = xasprintf("#%" PRId64, kernel->odd_index);
    // These stand for index -1 and for a baseline's index past the end, if every tunable has them.
    vector_each (tunable, tunables) {
        tunable_add_value(tunable, (TunableValue){.word = usual});
        tunable_add_value(tunable, (TunableValue){.word = odd});
    }
    return kernel;
}

bool plugin_check_filters(const Strings *filters, Error *error)
{
    static const char *const tunables[] = {"index", "block_width", "block_height", "prefetch"};
    vector_each (filter, filters) {
        SCOPED_STRINGS Strings parts = strings_split(*filter, "=/");
        if (!strchr(*filter, '='))
            return error_set(error, ERROR_USAGE, "'%s' is not NAME=VALUE or NAME=VALUE/VALUE",
                             *filter);
        if (names_require(&(Names)NAMES("tunable", tunables), parts.items[0], error) < 0)
            return false;
        for (size_t i = 1; i < parts.count; i++)
            if (!number_parse_integer(parts.items[i], -1, OV_MOST_INDICES, &(int64_t){0}, error))
                return false;
    }
    return true;
}

bool plugin_config_passes(const TuneConfig *config, const Strings *filters)
{
    const TunableList *tunables = &config->kernel->tunables;
    vector_each (filter, filters) {
        SCOPED_STRINGS Strings parts = strings_split(*filter, "=/");
        bool applies = strcasecmp(parts.items[0], "index") == 0, listed = false;
        int64_t value = index_of(config);
        for (size_t i = 0; i < tunables->count && !applies; i++)
            if ((applies = strcasecmp(parts.items[0], tunables->items[i].name) == 0))
                value = tune_config_value(config, 0).word ? -1 : (int64_t)number_of(config, i);
        for (size_t i = 1; i < parts.count; i++)
            listed |= strtoll(parts.items[i], NULL, 10) == value;
        if (applies && !listed)
            return false;
    }
    return true;
}

cJSON *plugin_journal_line(const OvRequest *request, const OvLayer *layer, int64_t index)
{
    SCOPED char *fingerprint = plugin_fingerprint(request->installation);
    SCOPED PluginKernel *kernel = plugin_kernel_new(
        layer->kernel, &(PluginTuning){.model = *request, .fingerprint = fingerprint}, NULL, index);
    TuneConfig config = {&kernel->kernel, &(TuneVariant){layer->key}};
    plugin_config_set_index(&config, index);
    cJSON *line = journal_line(&(JournalTrial){&config, request->device, index < 0},
                               &(TrialResult){.timing = {layer->time_us, layer->spread_us}});
    tunable_list_free(&kernel->kernel.tunables);
    return line;
}
