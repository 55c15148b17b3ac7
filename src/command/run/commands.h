// The commands that run a layer's kernel, or show what would run.
#pragma once

#include "catalog/plan.h"
#include "command/workspace.h"
#include "context/problems.h"
#include "measure/bench.h"

typedef bool RunHandler(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error);

RunHandler run_bench, run_configs, run_inspect, run_export;

// For `kernel configs`.
typedef struct {
    const Device *device;
    Choice choice;
    Config default_config;
    bool has_default;
    ProblemSet *set; // for a problem's size, in place of the choice's layer
    const ProblemSize *size;
    int64_t from, limit;
    bool only_valid;
} ConfigPage;

// Reads the last three from the options, and starts the job that fills the page.
bool config_page_start(ConfigPage page, const Invocation *invocation, Outcome *outcome,
                       Error *error);
// For `kernel inspect`: adds the constants and the source, and starts the build, which takes over
// the plan.
bool inspect_plan(const Kernel *kernel, const Device *device, Plan *plan,
                  const Invocation *invocation, Outcome *outcome, Error *error);

// Reads all options of `bench` but --budget. Free both either way.
bool bench_read_options(const Invocation *invocation, Bench *bench, PickRequest *request,
                        Error *error);
// Adds what follows the rows, with the notes, and sets the status.
void bench_describe_totals(Bench *bench, Outcome *outcome);

// From --kernel, --config and --index. Free it either way.
bool pick_read_request(const Invocation *invocation, PickRequest *request, Error *error);
// Adds layer, kernel, index, config and source; without a kernel, reason and reasons.
void pick_describe(const Pick *pick, const Layer *layer, cJSON *object);
// For a command about one layer: picks, and describes the pick as its data. Sets STATUS_NO, and no
// kernel, when none can be used.
bool pick_for_command(Context *context, const char *layer_name, const Layer *layer,
                      const PickRequest *request, Choice *choice, Outcome *outcome, Error *error);
