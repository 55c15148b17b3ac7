// Trials of real kernels on the first device, most of them with a fault.
#include "../support.h"

#include "base/clock.h"
#include "catalog/catalog.h"
#include "measure/trial.h"
#include "worker/device_lock.h"
#include "worker/discovery.h"

#include <pthread.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define LAYER "conv in=1x3x6x5 out=4 k=3 pad=1"

static const Effort quick = {.samples = 3};
static Discovery discovery;
static Device *device;
static Catalog *catalog;
static Layer layer;
static SharedReference *reference;
static Worker *worker;
static Error error;

static void set_up(void)
{
    assert_ok(discovery_run(&discovery, &(Wait){0}, &error), error);
    vector_each (found, &discovery.devices)
        device = !device && (*found)->type == DEVICE_CPU ? *found : device;
    ck_assert_msg(device != NULL, "kernels that hang and crash need a CPU device, such as PoCL's");
    const char *root = getenv("TUNESCOPE_SOURCE");
    Strings folders = {0};
    strings_printf(&folders, "%s/tests/fixtures/kernels/faulty", root ? root : ".");
    assert_ok((catalog = catalog_load(CATALOG_BUILTIN, &folders, &error)), error);
    strings_free(&folders);
    layer = layer_from(LAYER);
    assert_ok((reference = shared_reference_new(&layer, 1, &(Wait){0}, &error)), error);
    worker = worker_new(device, 1);
}

static void tear_down(void)
{
    worker_free(worker);
    shared_reference_free(reference);
    catalog_free(catalog);
    discovery_free(&discovery);
}

static bool try_kernel(Worker *on, const char *name, Trial trial, TrialResult *result)
{
    Plan plan;
    assert_ok(plan_make(catalog_find(catalog, name), &layer, device, &(Config){0}, &plan, &error),
              error);
    trial.plan = &plan;
    trial.layer = &layer;
    trial.reference = reference;
    bool ok = trial_run(on, &trial, result, &error);
    plan_free(&plan);
    return ok;
}

static TrialResult run(const char *name, Effort effort, double timeout)
{
    TrialResult result;
    assert_ok(try_kernel(worker, name, (Trial){.effort = effort, .timeout = timeout}, &result),
              error);
    return result;
}

static Timing time_sound_kernel(Effort effort)
{
    TrialResult result = run("sound", effort, 120);
    ck_assert_msg(result.status == TRIAL_OK, "%s", result.reason);
    Timing timing = result.timing;
    trial_result_free(&result);
    return timing;
}

static const struct {
    const char *kernel;
    TrialStatus status;
    const char *reason;
} faults[] = {
    {"no_build", TRIAL_BUILD_FAILED, "undeclared_name"},
    {"no_entry", TRIAL_BUILD_FAILED, "no __kernel function named 'no_entry'"},
    {"no_launch", TRIAL_LAUNCH_FAILED, "has 4 parameters, but the manifest's args has 3"},
    {"hangs", TRIAL_TIMEOUT, "the kernel didn't finish within 0.3 s"},
    {"crashes", TRIAL_CRASHED, "the kernel crashed"},
    {"writes_past_end", TRIAL_WRONG, "byte 1 past the end of the output"},
    {"writes_before_start", TRIAL_WRONG, "byte 3997 before the start of the output"},
    {"writes_input", TRIAL_WRONG, "writes to the input"},
    {"reads_past_end", TRIAL_WRONG, "nan"},
    {"wrong_numbers", TRIAL_WRONG, "elements"},
    {"wrong_border", TRIAL_WRONG, "f=3 y=4 x=4"},
    {"leaves_unwritten", TRIAL_WRONG, "written"},
    {"scratch_overflow", TRIAL_WRONG, "past the end of scratch buffer 1"},
    {"wrong_later", TRIAL_WRONG, "right at first"},
    {"hangs_later", TRIAL_TIMEOUT, "when launched again"},
};

START_TEST(a_fault_fails_one_trial_and_spoils_no_other)
{
    // A right output is left in the buffers, where a kernel that writes nothing might pass with it.
    time_sound_kernel(quick);
    TrialResult result =
        run(faults[_i].kernel, quick, faults[_i].status == TRIAL_TIMEOUT ? 0.3 : 120);
    ck_assert_str_eq(trial_status_names.names[result.status],
                     trial_status_names.names[faults[_i].status]);
    assert_contains(result.reason, faults[_i].reason);
    ck_assert_int_eq(result.timing.sample_count, 0);
    if (strcmp(faults[_i].kernel, "no_build") == 0)
        assert_contains(result.log, "no_build.cl:4");
    trial_result_free(&result);
    time_sound_kernel(quick);
}

START_TEST(an_untimed_trial_also_launches_again)
{
    ck_assert_int_eq(time_sound_kernel((Effort){0}).sample_count, 0);
    TrialResult result = run("wrong_later", (Effort){0}, 120);
    ck_assert_int_eq(result.status, TRIAL_WRONG);
    trial_result_free(&result);
}

START_TEST(the_time_is_the_median_of_the_samples)
{
    // As an accelerator, the device is timed behind a spin kernel.
    device->type = _i ? DEVICE_ACCELERATOR : DEVICE_CPU;
    Timing timing = time_sound_kernel((Effort){.samples = 7});
    ck_assert_int_eq(timing.sample_count, 7);
    ck_assert(!timing.gave_up);
    int below = 0, above = 0;
    for (int i = 0; i < timing.sample_count; i++) {
        ck_assert_double_gt(timing.samples_us[i], 0);
        below += timing.samples_us[i] < timing.median_us;
        above += timing.samples_us[i] > timing.median_us;
    }
    ck_assert(below <= 3 && above <= 3);
}

START_TEST(the_time_covers_every_stage)
{
    // No processor does a million dependent multiplications in 100 us, however idle.
    Plan plan = {.program = xstrdup("__kernel void light(__global uint *x) { x[0] = 1; }\n"
                                    "__kernel void heavy(__global uint *x) { uint y = x[0];\n"
                                    "for (int i = 0; i < 1000000; i++) y = (y ^ y >> 7) * 77777;\n"
                                    "x[1] = y; }")};
    vector_push(&plan.scratch_bytes, 8);
    for (int stage = 0; stage < 2; stage++) {
        Launch launch = {xstrdup(stage == _i % 2 ? "heavy" : "light"), .dimensions = 1,
                         .global = {1}};
        vector_push(&launch.arguments, BUFFER_SCRATCH);
        vector_push(&plan.launches, launch);
    }
    device->type = _i / 2 ? DEVICE_ACCELERATOR : DEVICE_CPU;
    TrialResult result;
    assert_ok(trial_run(worker, &(Trial){&plan, .effort = quick, .timeout = 120}, &result, &error),
              error);
    ck_assert_double_gt(result.timing.median_us, 100);
    trial_result_free(&result);
    plan_free(&plan);
}

START_TEST(a_clear_loser_is_given_up)
{
    Timing timing = time_sound_kernel((Effort){.samples = 20, .give_up_us = 1e-4});
    ck_assert(timing.gave_up);
    ck_assert_int_eq(timing.sample_count, 1);
    ck_assert(!time_sound_kernel((Effort){.samples = 2, .give_up_us = 1e9}).gave_up);
}

START_TEST(an_abort_is_no_timeout)
{
    time_sound_kernel(quick);
    int alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    timerfd_settime(alarm, 0, &(struct itimerspec){.it_value.tv_nsec = 300000000}, NULL);
    TrialResult result;
    ck_assert(
        !try_kernel(worker, "hangs", (Trial){.timeout = 600, .wait = {NULL, alarm}}, &result));
    ck_assert_int_eq(error.code, ERROR_INTERRUPTED);
    close(alarm);
    time_sound_kernel(quick);
}

START_TEST(a_lost_device_is_no_failed_trial)
{
    device->device_index = 99;
    TrialResult result;
    ck_assert(!try_kernel(worker, "sound", (Trial){.timeout = 120}, &result));
    ck_assert_int_eq(error.code, ERROR_DEVICE);
    assert_contains(error.message, "is lost");
}

START_TEST(a_worker_with_no_room_to_keep_buffers_makes_them_again)
{
    device->global_memory_bytes = 1;
    worker_free(worker);
    worker = worker_new(device, 1);
    for (uint64_t seed = 1; seed <= 3; seed++) {
        shared_reference_free(reference);
        assert_ok((reference = shared_reference_new(&layer, seed, &(Wait){0}, &error)), error);
        time_sound_kernel(quick);
    }
}

START_TEST(a_layer_without_a_reference_is_refused)
{
    Layer huge = layer_from("activation in=1024x1024x1024x1024");
    ck_assert(!shared_reference_new(&huge, 1, &(Wait){0}, &error));
    assert_contains(error.message, "more than half of the");
    Layer shifted = layer_from("conv in=1x1x1x1 out=1 k=1 type=u8 zero_points=weights_zp");
    ck_assert(!shared_reference_new(&shifted, 1, &(Wait){0}, &error));
    assert_contains(error.message, "explained but not run");
}

typedef struct {
    DeviceLock *device_lock;
    double left_at;
} Holder;

static void *leave_later(void *context)
{
    Holder *holder = context;
    sleep(4);
    holder->left_at = clock_now();
    device_lock_leave(holder->device_lock);
    return NULL;
}

START_TEST(waiting_for_the_device_is_no_timeout)
{
    time_sound_kernel(quick);
    Holder holder = {device_lock_enter(CPU_HARDWARE_NAME, false, &(Wait){0}, &error)};
    pthread_t thread;
    pthread_create(&thread, NULL, leave_later, &holder);
    TrialResult result = run("sound", (Effort){.samples = 1}, 1);
    double ended_at = clock_now();
    pthread_join(thread, NULL);
    ck_assert_int_eq(result.status, TRIAL_OK);
    ck_assert_double_gt(ended_at, holder.left_at);
    trial_result_free(&result);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_fault_fails_one_trial_and_spoils_no_other, 0, COUNT_OF(faults));
    tcase_add_test(tests, an_untimed_trial_also_launches_again);
    tcase_add_loop_test(tests, the_time_is_the_median_of_the_samples, 0, 2);
    tcase_add_loop_test(tests, the_time_covers_every_stage, 0, 4);
    tcase_add_test(tests, a_clear_loser_is_given_up);
    tcase_add_test(tests, an_abort_is_no_timeout);
    tcase_add_test(tests, a_lost_device_is_no_failed_trial);
    tcase_add_test(tests, a_worker_with_no_room_to_keep_buffers_makes_them_again);
    tcase_add_test(tests, a_layer_without_a_reference_is_refused);
    tcase_add_test(tests, waiting_for_the_device_is_no_timeout);
}
