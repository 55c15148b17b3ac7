// A capture's folder, and the layer's reading of includes.
#include "targets.h"

#include "base/file.h"
#include "capture/layer/includes.h"
#include "capture/winners.h"
#include "context/captures.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

#define SEPARATOR "\n---\n"
enum { KEY = 1, BUFFER_BYTES = 64 };

// The next part of the input, which is empty after the last.
static Text take_part(const char **rest, const char *end)
{
    const char *stop = memmem(*rest, (size_t)(end - *rest), SEPARATOR, strlen(SEPARATOR));
    Text part = {0};
    text_append_bytes(&part, *rest, (size_t)((stop ? stop : end) - *rest));
    *rest = stop ? stop + strlen(SEPARATOR) : end;
    return part;
}

static void save(char *path, const Text *content)
{
    fuzz_save(path, content);
    free(path);
}

// The parts are a source, its options, a record in which PROGRAM stands for their id, and if they
// aren't empty, a problem's file and the bytes of a launch's counts. Returns the id.
static uint64_t make_folder(const Text *input)
{
    const char *rest = text_view(input), *end = rest + input->length;
    SCOPED Text source = take_part(&rest, end), options = take_part(&rest, end);
    SCOPED Text given = take_part(&rest, end), problem = take_part(&rest, end);
    SCOPED Text count = take_part(&rest, end), record = {0};
    uint64_t id = program_id(text_view(&source), text_view(&options)), key = KEY;
    SCOPED char *launch = xasprintf("c/" LAUNCH_FOLDER, key);
    file_make_folders(launch, IGNORE_ERROR);
    file_make_folders("c/" PROGRAMS_FOLDER, IGNORE_ERROR);
    const char *text = text_view(&given), *place = strstr(text, "PROGRAM");
    if (place)
        text_printf(&record, "%.*s%016" PRIx64, (int)(place - text), text, id);
    text_append(&record, place ? place + strlen("PROGRAM") : text);
    save(xasprintf("c/" SOURCE_FILE, id), &source);
    save(xasprintf("c/" OPTIONS_FILE, id), &options);
    save(xasprintf("c/" RECORD_FILE, key), &record);
    char bytes[BUFFER_BYTES] = {0};
    save(xasprintf("c/" BEFORE_FILE, key, (size_t)0), &(Text){bytes, sizeof bytes});
    save(xasprintf("c/" AFTER_FILE, key, (size_t)0), &(Text){bytes, sizeof bytes});
    if (problem.length)
        fuzz_save("c/k.json", &problem);
    static CaptureCounts counts = {COUNTS_MAGIC};
    counts.slots[0] = (LaunchCount){KEY, 1, 2, 1, 1000, 1, 1, 1};
    memcpy((void *)counts.slots, text_view(&count), count.length % (2 * sizeof(LaunchCount)));
    fuzz_save("c/" COUNTS_FILE, &(Text){(char *)&counts, sizeof counts});
    memset((void *)counts.slots, 0, 2 * sizeof(LaunchCount));
    return id;
}

void fuzz_capture(const Text *input)
{
    uint64_t id = make_folder(input);
    SCOPED_STRINGS Strings notes = {0};
    Error error;
    ProblemSet *set = captures_read("c", &notes, NULL, &error);
    assert(set);
    AppliedWinners winners;
    bool prepared = applied_winners_prepare(&winners, set->capture, NULL, &error);
    assert(prepared && !winners.winner_count);
    applied_winners_free(&winners);
    vector_each (launch, &set->capture->launches) {
        assert(!launch->problem != !launch->refusal && !strchr(launch->name, '/'));
        SCOPED char *path = capture_json_path(set->capture, launch->name);
        unlink(path);
    }
    unlink("c/k.json");
    SCOPED char *source = xasprintf("c/" SOURCE_FILE, id),
                *options = xasprintf("c/" OPTIONS_FILE, id);
    unlink(source);
    unlink(options);
    problem_set_release(set);
}

// The parts are a source, its options, and the text of "a.h".
void fuzz_includes(const Text *input)
{
    const char *rest = text_view(input), *end = rest + input->length, *refusal;
    SCOPED Text source = take_part(&rest, end), options = take_part(&rest, end);
    SCOPED Text header = take_part(&rest, end);
    fuzz_save("a.h", &header);
    SCOPED char *text = includes_expand(text_view(&source), text_view(&options), NULL, &refusal);
    assert(!text != !refusal);
    assert(!text || strstr(text_view(&source), "include") ||
           strcmp(text, text_skip_bom(text_view(&source))) == 0);
}
