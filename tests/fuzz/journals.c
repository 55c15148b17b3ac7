// Trial journals, and recordings.
#include "targets.h"

#include "base/file.h"
#include "context/times/evidence.h"
#include "context/times/past_tuning.h"
#include "layer/spec.h"
#include "tune/journal/journal.h"
#include "tune/journal/query.h"
#include "tune/search/replay.h"
#include "tune/targets/layers.h"
#include "tune/winner/winner.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#define JOURNAL "journal"

// A search walks a sparse space for long, which finds no more faults.
enum { LARGEST_REPLAYED = 4096 };

static void replay_briefly(const Recording *recording)
{
    Space space = recording_space(recording);
    size_t trials = recording->points.count < 7 ? recording->points.count : 7;
    if (space_size(&space) <= LARGEST_REPLAYED && replay_best_us(recording) > 0) {
        Strategy strategy = (Strategy)(recording->points.count % strategy_names.count);
        Replay replay = {strategy, .seeds = 1, .trials = trials, .workers = 1};
        ReplayResult result = replay_run(recording, &replay, NULL);
        assert(result.worst_gap >= 0);
        assert(trials < recording->points.count || result.success_share == 1);
    }
    space_free(&space);
}

static void assert_same_points(const Recording *written, const Recording *read)
{
    assert(written->points.count == read->points.count);
    assert(written->default_index == read->default_index);
    for (size_t i = 0; i < written->points.count; i++) {
        const RecordedPoint *point = &written->points.items[i];
        Point choices = recording_point(written, point->index);
        const RecordedPoint *found = recording_find(read, &choices);
        assert(found == &read->points.items[i]);
        assert(fabs(found->time_us - point->time_us) <= 1e-14 * point->time_us);
    }
}

// Whatever is read can be replayed, and written and read again.
static void check_recordings(const char *path)
{
    Recordings first = {0}, second = {0};
    Strings notes = {0};
    Text text = {0};
    Error error;
    if (recordings_read(path, NULL, &first, &notes, &error)) {
        recordings_format(&first, &text);
        bool read = recordings_read(fuzz_save("written", &text), NULL, &second, &notes, &error);
        assert(read && second.count == first.count);
        for (size_t i = 0; i < first.count; i++) {
            assert_same_points(&first.items[i], &second.items[i]);
            replay_briefly(&first.items[i]);
        }
    }
    text_free(&text);
    strings_free(&notes);
    recordings_free(&first);
    recordings_free(&second);
}

void fuzz_recording(const Text *input)
{
    check_recordings(fuzz_save("recording", input));
}

static int64_t count_csv_rows(const char *csv)
{
    int64_t rows = 0, commas = 0, commas_in_head = 0;
    for (bool quoted = false; *csv; csv++) {
        quoted ^= *csv == '"';
        commas += !quoted && *csv == ',';
        if (!quoted && *csv == '\n') {
            commas_in_head = rows++ ? commas_in_head : commas;
            assert(commas == rows * commas_in_head);
        }
    }
    return rows - 1;
}

// Returns how many trials each export has, or -1 when the file is refused.
static int64_t check_exports(void)
{
    TrialQuery query = {xstrdup(JOURNAL)};
    Text csv = {0}, t4 = {0};
    Error error;
    bool ok = export_trials(&query, EXPORT_CSV, NULL, &csv, &error) &&
              export_trials(&query, EXPORT_T4, NULL, &t4, &error);
    cJSON *root = cJSON_Parse(t4.data);
    int64_t trials = ok ? query.matched : -1;
    assert(!ok || count_csv_rows(csv.data) == trials);
    assert(!ok || (root && cJSON_GetArraySize(json_get(root, "results")) == trials));
    cJSON_Delete(root);
    text_free(&csv);
    text_free(&t4);
    query_free(&query);
    return trials;
}

// The seeds' trials are of this layer, kernel and device, and of the fingerprint "f".
static const TuneRequest *seeds_request(void)
{
    static char name[] = "d";
    static Device device = {.name = name,
                            .driver = name,
                            .type = DEVICE_GPU,
                            .max_work_group_size = 256,
                            .max_work_item_sizes = {256, 256, 256},
                            .local_memory_bytes = 1 << 16};
    static LayerTuning tuning;
    static TuneTarget without_cache;
    if (tuning.catalog)
        return &tuning.request;
    Error error;
    Layer layer;
    Catalog *catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    vector_each (kernel, &catalog->kernels)
        strcpy((*kernel)->fingerprint, "f");
    layer_tuning_init(&tuning, catalog);
    without_cache = layer_target;
    without_cache.load_best = NULL;
    tuning.request.target = &without_cache;
    tuning.request.strategy = STRATEGY_RANDOM; // the others are replayed, at less cost
    spec_parse("fc in=1x64 out=16 layout=any", &layer, &error);
    layer_list_add(&tuning.layers, "layer", &layer);
    strings_add(&tuning.kernels, "fc_gemv");
    tune_request_add_device(&tuning.request, &device, xstrdup("cache"), JOURNAL, &error);
    return &tuning.request;
}

// Resumes, and journals one more trial: a new one, and at no other's cost.
static void check_resuming(int64_t trials)
{
    const TuneRequest *request = seeds_request();
    TuneItems items = items_list(request);
    TuneItem *item = items.items[0];
    item_prepare(item, request);
    Error error;
    bool resumed = resume_from_journal(&items, item->info.group, request, NULL, &error);
    assert(resumed && item->resumed <= trials);
    assert((best_of_item(item) != NULL) == item_has_passed(item));
    ItemProgress shown = item_progress_of(item);
    item_progress_free(&shown);

    Point point;
    if (search_propose(&item->search, &point)) {
        TuneConfig next = kernel_space_config(item->info.spaces.items, &point);
        assert(!finished_trial_find(&item->finished, &next));
        cJSON *line = journal_line(&(JournalTrial){&next, item->info.device},
                                   &(TrialResult){.timing.median_us = 1});
        bool appended = journal_append(JOURNAL, line, &error);
        assert(appended && check_exports() == trials + 1);
        cJSON_Delete(line);
    }
    items_free(&items);
}

static void take_first(const cJSON *line, void *first)
{
    if (!*(cJSON **)first)
        *(cJSON **)first = cJSON_Duplicate(line, true);
}

// As a timings file, for a row that runs what the first line has measured.
static void check_known_times(void)
{
    SCOPED_JSON cJSON *first = NULL;
    journal_read_end(JOURNAL, MEBIBYTE, NULL, take_first, &first);
    if (!first)
        return;
    SCOPED char *name = xstrdup(json_string(first, "device"));
    SCOPED char *driver = xstrdup(json_string(first, "driver"));
    const Device device = {.name = name, .driver = driver};
    SCOPED_WITH(known_times_free) KnownTimes known = {0};
    known_times_read(&known, JOURNAL, &device, NULL);
    SCOPED_WITH(row_table_clear) RowTable table = {0};
    vector_push(&table.rows, (TimedRow){.name = xstrdup("row"),
                                        .spec = xstrdup("row"),
                                        .kernel = xstrdup(json_string(first, "kernel")),
                                        .config = known_config_text(json_get(first, "config")),
                                        .own_keys = 1,
                                        .fingerprint = xstrdup(json_string(first, "fingerprint"))});
    TimedRow *row = table.rows.items;
    strings_add(&row->keys, json_string(first, "layer"));
    row_table_update(&table, &(TimeSources){&known});
    assert(timed_row_known(row, &known));
    Evidence evidence = evidence_find(row, &known, &(Strings){0});
    free(evidence_describe(&evidence, "x", 0));
    tune_progress_free(past_tuning_new(&table, &known, &device, &(int64_t){0}));
}

void fuzz_journal(const Text *input)
{
    fuzz_save(JOURNAL, input);
    fuzz_run_script("trials --journal " JOURNAL " --limit 3");
    check_known_times();
    int64_t trials = check_exports();
    if (trials < 0)
        return;
    check_recordings(JOURNAL);
    check_resuming(trials);
}
