#include "measure/roofline.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "device/retarget.h"
#include "measure/trial.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 1, CHAINS = 12, FLOPS_PER_MMA_ITEM = 2 * 16 * 8 * 16 / 32 };

// No device runs a probe this fast: such limits were measured with a broken clock.
#define LEAST_PROBE_US 5.0

// How the probes of kernels/probes/peaks.cl are sized, so that each runs for about a millisecond.
typedef struct {
    int64_t group, items, width, turns;
    int64_t read_width, reads, bytes;
} Probes;

static Probes size_probes(const Device *device)
{
    int64_t units = device->compute_units, mebibyte = (int64_t)MEBIBYTE;
    Probes probes;
    if (device->type == DEVICE_CPU) {
        int64_t width = device->vector_width >= 16 ? 16 : device->vector_width >= 8 ? 8 : 4;
        probes = (Probes){1, 16 * units, width, 1 << 15, 16, 1 << 14, 64 * mebibyte * units};
    } else {
        int64_t group = min_i64(256, device->max_work_group_size);
        probes = (Probes){group, 16 * group * units, 1, 1 << 12, 4, 16, 8 * mebibyte * units};
    }
    probes.bytes = min_i64(clamp_i64(probes.bytes, 128 * mebibyte, 1024 * mebibyte),
                           device->max_allocation_bytes / 2);
    return probes;
}

static char *probe_program(const Probes *probes, bool tensor_cores)
{
    Text program = {0};
    // A precision of 0 prints nothing for 0: "float".
    text_printf(&program, "#define VECTOR float%.0d\n#define READ_VECTOR float%d\n",
                probes->width > 1 ? (int)probes->width : 0, (int)probes->read_width);
    text_printf(&program, "#define CHAINS %d\n#define TURNS %d\n#define READS %d\n%s", CHAINS,
                (int)probes->turns, (int)probes->reads,
                tensor_cores ? "#define TENSOR_CORES\n" : "");
    text_append(&program, embedded_text("kernels/probes/peaks.cl"));
    return text_take(&program);
}

// A limit is the best that was seen, not the typical.
static bool time_probe(Worker *worker, const Probes *probes, const char *entry, int64_t items,
                       const Wait *wait, double *best_us, Error *error)
{
    Launch launch = {xstrdup(entry), .dimensions = 1, .global = {items}, .local = {probes->group}};
    vector_push(&launch.arguments, BUFFER_SCRATCH);
    bool tensor_cores = strcmp(entry, "multiply_matrices") == 0;
    SCOPED_WITH(plan_free) Plan plan = {.program = probe_program(probes, tensor_cores)};
    if (tensor_cores && device_has(worker_device(worker), CAPABILITY_SM_90A))
        plan.options = xstrdup(RETARGET_OPTION);
    vector_push(&plan.launches, launch);
    vector_push(&plan.scratch_bytes, probes->bytes);
    Trial trial = {&plan, NULL, NULL, {3, 0.05}, DEFAULT_TIMEOUT_SECONDS, *wait};
    SCOPED_WITH(trial_result_free) TrialResult result = {0};
    if (!trial_run(worker, &trial, &result, error))
        return false;
    *best_us = INFINITY;
    for (int i = 0; i < result.timing.sample_count; i++)
        *best_us = fmin(*best_us, result.timing.samples_us[i]);
    return result.status == TRIAL_OK ||
           error_set(error, ERROR_DEVICE, "the probe %s failed: %s", entry, result.reason);
}

// Machines that share a data folder may give a device of one name different numbers of cores.
char *roofline_path(const Device *device)
{
    uint64_t hash = hash_string(hash_string(HASH_START, device->name), device->driver);
    SCOPED char *name =
        xasprintf("rooflines/%016" PRIx64 "-%" PRId64 ".json", hash, device->compute_units);
    return file_data_path(name);
}

Roofline roofline_from_json(const cJSON *object)
{
    return (Roofline){json_number(object, "gflops"), json_number(object, "gflops_f16"),
                      json_number(object, "gb_per_s"), fmax(json_number(object, "launch_us"), 0),
                      json_bool(object, "sm_90a")};
}

void roofline_to_json(const Roofline *roofline, cJSON *object)
{
    json_add_real(object, "gflops", roofline->gflops);
    json_add_real(object, "gflops_f16", roofline->gflops_f16);
    json_add_real(object, "gb_per_s", roofline->gb_per_s);
    json_add_real(object, "launch_us", roofline->launch_us);
    if (roofline->sm_90a)
        cJSON_AddTrueToObject(object, "sm_90a");
}

static void save(const Device *device, const Roofline *roofline)
{
    SCOPED_JSON cJSON *object = cJSON_CreateObject();
    json_add_integer(object, "tunescope_roofline", FORMAT_VERSION);
    json_add_string(object, "device", device->name);
    json_add_string(object, "driver", device->driver);
    roofline_to_json(roofline, object);
    SCOPED char *path = roofline_path(device), *folder = file_folder_of(path);
    // If this fails, the limits are only measured again.
    if (file_make_folders(folder, IGNORE_ERROR))
        json_write_file(path, object, IGNORE_ERROR);
}

static bool is_possible(const Device *device, const Roofline *roofline)
{
    Probes probes = size_probes(device);
    double turns = (double)(probes.items * probes.turns * CHAINS),
           nanoseconds = LEAST_PROBE_US * 1e3;
    double most_gflops = 2 * turns * (double)probes.width / nanoseconds;
    return roofline->gflops > 0 && roofline->gflops <= most_gflops && roofline->gflops_f16 > 0 &&
           roofline->gflops_f16 <= fmax(most_gflops, FLOPS_PER_MMA_ITEM * turns / nanoseconds) &&
           roofline->gb_per_s > 0 && roofline->gb_per_s <= (double)probes.bytes / nanoseconds;
}

bool roofline_load(const Device *device, Roofline *roofline)
{
    SCOPED char *path = roofline_path(device), *text = file_read_text(path, MEBIBYTE, IGNORE_ERROR);
    SCOPED_JSON cJSON *object = text ? json_parse(text, path, IGNORE_ERROR) : NULL;
    *roofline = roofline_from_json(object);
    return json_integer(object, "tunescope_roofline") == FORMAT_VERSION &&
           roofline->sm_90a == device_has(device, CAPABILITY_SM_90A) &&
           is_possible(device, roofline);
}

bool roofline_measure(Worker *worker, const Wait *wait, Roofline *roofline, Error *error)
{
    const Device *device = worker_device(worker);
    Probes probes = size_probes(device);
    int64_t item_bytes = probes.reads * probes.read_width * (int64_t)sizeof(float);
    int64_t readers = probes.bytes / item_bytes / probes.group * probes.group;
    double turns = (double)(probes.items * probes.turns * CHAINS), arithmetic_us, memory_us;
    if (!time_probe(worker, &probes, "multiply_add", probes.items, wait, &arithmetic_us, error) ||
        !time_probe(worker, &probes, "read_memory", readers, wait, &memory_us, error))
        return false;
    roofline->gflops = roofline->gflops_f16 =
        2 * turns * (double)probes.width / arithmetic_us / 1e3;
    roofline->gb_per_s = (double)(readers * item_bytes) / memory_us / 1e3;
    roofline->sm_90a = device_has(device, CAPABILITY_SM_90A);
    if (device_has(device, CAPABILITY_TENSOR_CORES)) {
        if (!time_probe(worker, &probes, "multiply_matrices", probes.items, wait, &arithmetic_us,
                        error))
            return false;
        roofline->gflops_f16 = FLOPS_PER_MMA_ITEM * turns / arithmetic_us / 1e3;
    }
    // Some clocks can't time so little, and then launching bounds nothing.
    if (!time_probe(worker, &probes, "do_nothing", probes.group, wait, &roofline->launch_us,
                    error)) {
        if (error->code == ERROR_INTERRUPTED)
            return false;
        roofline->launch_us = 0;
    }
    save(device, roofline);
    return true;
}

bool roofline_measure_alone(const Device *device, Task *task, Roofline *roofline, Error *error)
{
    task_report(task, -1, -1, "measuring the device's roofline");
    Worker *worker = worker_new(device, 1);
    bool ok = roofline_measure(worker, &(Wait){task}, roofline, error);
    worker_free(worker);
    return ok;
}
