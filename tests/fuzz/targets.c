#include "targets.h"

#include "catalog/manifest.h"
#include "catalog/plan.h"
#include "command/complete.h"
#include "command/dispatch.h"
#include "command/words.h"
#include "command/workspace.h"
#include "exec/message.h"
#include "exec/wire.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "model/layers_file.h"
#include "model/model.h"
#include "model/read/read.h"
#include "ui/text/render.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *save(const char *path, const Text *input)
{
    FILE *file = fopen(path, "w");
    assert(file);
    fwrite(text_view(input), 1, input->length, file);
    fclose(file);
    return path;
}

static void assert_same(char *a, char *b)
{
    assert(strcmp(a, b) == 0);
    free(a);
    free(b);
}

// A layer's spec reads back as the same layer, and so does each variant's key.
static void check_layer(const Layer *layer)
{
    Error error;
    Layer again;
    char *spec = spec_format(layer);
    bool parses = spec_parse(spec, &again, &error);
    assert(parses);
    assert_same(spec, spec_format(&again));
    Variants variants;
    variants_of(layer, &variants);
    for (size_t i = 0; i < variants.count; i++) {
        char *key = identity_key(&variants.items[i]);
        parses = identity_parse_key(NULL, key, &again, &error);
        assert(parses);
        assert_same(key, identity_key(&again));
        free(identity_params(&variants.items[i]));
    }
}

static void fuzz_layers(const Text *input)
{
    Error error;
    LayerList layers = {0};
    layers_file_parse(text_view(input), "input", &layers, &error);
    vector_each (named, &layers)
        check_layer(&named->layer);
    layer_list_free(&layers);
}

static void fuzz_key(const Text *input)
{
    Error error;
    Layer layer;
    if (identity_parse_key(NULL, text_view(input), &layer, &error))
        check_layer(&layer);
}

// Commands are parsed but never run, since they write files.
static void fuzz_command(const Text *input)
{
    static Workspace *workspace;
    if (!workspace)
        workspace = workspace_new();
    Statements statements = {0};
    words_split(text_view(input), &statements);
    vector_each (statement, &statements) {
        Parsed parsed;
        Error error;
        parse_words(&statement->words, &parsed, &error);
        parsed_free(&parsed);
    }
    statements_free(&statements);
    Strings matches = {0};
    complete_word(workspace, text_view(input), "", &matches);
    strings_free(&matches);
}

static void judge(const Kernel *kernel, const Device *device)
{
    Error error;
    Layer layer;
    spec_parse("conv in=2x5x9x7 out=6 k=3 pad=1", &layer, &error);
    Verdict verdict = verdict_of(kernel, &layer, device);
    assert(verdict.usable == verdict_usable(kernel, &layer, device, NULL));
    assert(verdict.usable == (verdict.reasons.count == 0));
    Plan plan;
    if (verdict.usable && plan_make(kernel, &layer, device, &verdict.default_config, &plan, &error))
        plan_free(&plan);
    free(config_describe(kernel, &verdict.default_config));
    verdict_free(&verdict);
}

static void fuzz_manifest(const Text *input)
{
    static char name[] = "device";
    Error error;
    save("kernel.cl", &(Text){0});
    Kernel *kernel = manifest_load(save("kernel.json", input), false, &error);
    if (kernel)
        judge(kernel,
              &(Device){.name = name, .max_work_group_size = 256, .local_memory_bytes = 1024});
    kernel_free(kernel);
}

static void fuzz_profile(const Text *input)
{
    static Catalog *catalog;
    Error error;
    if (!catalog)
        catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    Device *device = device_load_profile(save("profile.json", input), &error);
    if (!device)
        return;
    vector_each (kernel, &catalog->kernels)
        judge(*kernel, device);
    device_free(device);
}

static void run_script(const char *script)
{
    Workspace *workspace = workspace_new();
    Statements statements = {0};
    words_split(script, &statements);
    vector_each (statement, &statements) {
        Result result = dispatch_words(workspace, &statement->words);
        Strings notes = {0};
        while (workspace->jobs.count && !dispatch_serve(workspace, &notes, &result)) {
            struct pollfd descriptors[MAX_JOBS];
            poll(descriptors, dispatch_descriptors(workspace, descriptors), -1);
        }
        if (result.data)
            free(render_text(result.command->name, result.data));
        result_free(&result);
        strings_free(&notes);
    }
    statements_free(&statements);
    workspace_free(workspace);
}

static void fuzz_cache(const Text *input)
{
    save("cache.json", input);
    run_script("cache stats --cache cache.json; cache list; cache lint; cache dedupe;"
               "cache set --units 24 1 kernel 0; cache diff cache.json cache.json; undo;"
               "cache repair cache.json --dry-run -o repaired.json");
}

static void fuzz_journal(const Text *input)
{
    save("journal", input);
    run_script(
        "trials --journal journal; trials export -o /dev/null --journal journal --format csv;"
        "trials export -o /dev/null --journal journal --format t4");
}

static void load_model(const char *path)
{
    Error error;
    model_release(model_load(path, &(NetworkSettings){0}, &error));
}

static void fuzz_onnx(const Text *input)
{
    load_model(save("model.onnx", input));
}

// The input serves as its own weights.
static void fuzz_ir(const Text *input)
{
    save("model.bin", input);
    load_model(save("model.xml", input));
}

static void fuzz_tensor(const Text *input)
{
    Pool pool = {0};
    Array array;
    char *name = NULL;
    Error error;
    read_tensor(save("tensor.pb", input), &pool, &array, &name, &error);
    free(name);
    pool_free(&pool);
}

static void fuzz_message(const Text *input)
{
    int ends[2];
    int status = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    assert(status == 0);
    send(ends[1], text_view(input), input->length, MSG_DONTWAIT);
    close(ends[1]);
    Message message;
    if (message_receive(ends[0], &message)) {
        Plan plan;
        Error error;
        wire_to_plan(message.body, &plan, &error);
        plan_free(&plan);
        message_free(&message);
    }
    close(ends[0]);
}

const FuzzTarget fuzz_targets[] = {
    {"layers", fuzz_layers},     {"key", fuzz_key},         {"command", fuzz_command},
    {"manifest", fuzz_manifest}, {"profile", fuzz_profile}, {"cache", fuzz_cache},
    {"journal", fuzz_journal},   {"onnx", fuzz_onnx},       {"ir", fuzz_ir},
    {"tensor", fuzz_tensor},     {"message", fuzz_message}, {0},
};
