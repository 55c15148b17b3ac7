// Times oneDNN on the layers of peer.h, on every core: the fastest of its algorithms and layouts.
// For NCHW it may also reorder the input and the output around one of those, inside the time.
#include "peer.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"

#include <dnnl.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 9, MAX_STEPS = 3, MAX_MEMORIES = 5 };

static const double batch_seconds = 3e-3;

typedef struct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
} Bench;

typedef struct {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[3];
    int argument_count;
} Step;

// The primitives that compute a layer, and their buffers.
typedef struct {
    Step steps[MAX_STEPS];
    dnnl_memory_t memories[MAX_MEMORIES];
    int step_count, memory_count;
} Chain;

static void require(dnnl_status_t status, const char *what)
{
    if (status != dnnl_success) {
        fprintf(stderr, "onednn_peer: can't %s (status %d)\n", what, (int)status);
        exit(2);
    }
}

static dnnl_memory_desc_t describe(int rank, const dnnl_dims_t sizes, dnnl_format_tag_t layout)
{
    dnnl_memory_desc_t description;
    require(dnnl_memory_desc_init_by_tag(&description, rank, sizes, dnnl_f32, layout),
            "describe a tensor");
    return description;
}

// NULL where oneDNN has no such implementation.
static dnnl_primitive_desc_t choose(const Bench *bench, const void *operation)
{
    dnnl_primitive_desc_t chosen = NULL;
    dnnl_status_t status =
        dnnl_primitive_desc_create(&chosen, operation, NULL, bench->engine, NULL);
    return status == dnnl_success ? chosen : NULL;
}

static dnnl_primitive_desc_t choose_conv(const Bench *bench, const PeerLayer *l,
                                         dnnl_alg_kind_t algorithm, dnnl_format_tag_t layout)
{
    dnnl_dims_t filter = {l->groups, l->out_f / l->groups, l->in_f / l->groups, l->k_y, l->k_x};
    dnnl_dims_t ungrouped = {l->out_f, l->in_f, l->k_y, l->k_x};
    dnnl_dims_t strides = {l->stride_y, l->stride_x}, pads = {l->pad_y, l->pad_x};
    dnnl_memory_desc_t input =
        describe(4, (dnnl_dims_t){l->batch, l->in_f, l->in_y, l->in_x}, layout);
    dnnl_memory_desc_t output =
        describe(4, (dnnl_dims_t){l->batch, l->out_f, l->out_y, l->out_x}, layout);
    dnnl_memory_desc_t weights = l->groups > 1 ? describe(5, filter, dnnl_format_tag_any)
                                               : describe(4, ungrouped, dnnl_format_tag_any);
    dnnl_convolution_desc_t operation;
    require(dnnl_convolution_forward_desc_init(&operation, dnnl_forward_inference, algorithm,
                                               &input, &weights, NULL, &output, strides, pads,
                                               pads),
            "describe a convolution");
    return choose(bench, &operation);
}

static dnnl_primitive_desc_t choose_fc(const Bench *bench, const PeerLayer *l,
                                       dnnl_format_tag_t weights_layout)
{
    dnnl_memory_desc_t input = describe(2, (dnnl_dims_t){l->batch, l->in_f}, dnnl_nc);
    dnnl_memory_desc_t output = describe(2, (dnnl_dims_t){l->batch, l->out_f}, dnnl_nc);
    dnnl_memory_desc_t weights = describe(2, (dnnl_dims_t){l->out_f, l->in_f}, weights_layout);
    dnnl_inner_product_desc_t operation;
    require(dnnl_inner_product_forward_desc_init(&operation, dnnl_forward_inference, &input,
                                                 &weights, NULL, &output),
            "describe a fully connected layer");
    return choose(bench, &operation);
}

static dnnl_memory_t add_memory(const Bench *bench, Chain *chain, const dnnl_memory_desc_t *shape)
{
    dnnl_memory_t memory = NULL;
    void *handle = NULL;
    require(dnnl_memory_create(&memory, shape, bench->engine, DNNL_MEMORY_ALLOCATE), "allocate");
    dnnl_memory_get_data_handle(memory, &handle);
    float *values = handle;
    size_t count = dnnl_memory_desc_get_size(shape) / sizeof *values;
    Random random = {count};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_unit(&random) - 1);
    return chain->memories[chain->memory_count++] = memory;
}

static void add_step(Chain *chain, const_dnnl_primitive_desc_t chosen, dnnl_memory_t input,
                     dnnl_memory_t output, dnnl_memory_t weights)
{
    Step *step = &chain->steps[chain->step_count++];
    *step = (Step){
        .arguments = {{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, output}, {DNNL_ARG_WEIGHTS, weights}},
        .argument_count = weights ? 3 : 2,
    };
    require(dnnl_primitive_create(&step->primitive, chosen), "create a primitive");
}

// Adds a reorder between `own` and a new NCHW tensor, unless `own` is one already.
static void add_reorder(const Bench *bench, Chain *chain, dnnl_memory_t own, bool into_own)
{
    const dnnl_memory_desc_t *shape = NULL;
    dnnl_memory_get_memory_desc(own, &shape);
    dnnl_memory_desc_t plain = describe(4, shape->dims, dnnl_nchw);
    if (dnnl_memory_desc_equal(shape, &plain))
        return;
    dnnl_memory_t other = add_memory(bench, chain, &plain);
    dnnl_primitive_desc_t reorder = NULL;
    require(dnnl_reorder_primitive_desc_create(&reorder, into_own ? &plain : shape, bench->engine,
                                               into_own ? shape : &plain, bench->engine, NULL),
            "reorder a tensor");
    add_step(chain, reorder, into_own ? other : own, into_own ? own : other, NULL);
    dnnl_primitive_desc_destroy(reorder);
}

// Seconds for each of `count` runs, back to back.
static double time_batch(const Bench *bench, const Chain *chain, int count)
{
    double start = clock_now();
    for (int run = 0; run < count; run++)
        for (const Step *step = chain->steps; step < chain->steps + chain->step_count; step++)
            require(dnnl_primitive_execute(step->primitive, bench->stream, step->argument_count,
                                           step->arguments),
                    "run a primitive");
    dnnl_stream_wait(bench->stream);
    return (clock_now() - start) / count;
}

static int compare_times(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

// The median of some batches, in microseconds, with warm caches.
static double time_chain(const Bench *bench, const Chain *chain)
{
    time_batch(bench, chain, 2);
    int count = (int)ceil(batch_seconds / time_batch(bench, chain, 1));
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = time_batch(bench, chain, count);
    qsort(samples, SAMPLES, sizeof *samples, compare_times);
    return samples[SAMPLES / 2] * 1e6;
}

// Takes `chosen`, which may be NULL. With `plain`, the time runs from NCHW to NCHW.
static double time_choice(const Bench *bench, dnnl_primitive_desc_t chosen, bool plain)
{
    if (!chosen)
        return INFINITY;
    Chain chain = {0};
    const dnnl_query_t roles[] = {dnnl_query_src_md, dnnl_query_dst_md, dnnl_query_weights_md};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        add_memory(bench, &chain, dnnl_primitive_desc_query_md(chosen, roles[i], 0));
    if (plain)
        add_reorder(bench, &chain, chain.memories[0], true);
    add_step(&chain, chosen, chain.memories[0], chain.memories[1], chain.memories[2]);
    if (plain)
        add_reorder(bench, &chain, chain.memories[1], false);

    double microseconds = time_chain(bench, &chain);
    for (int i = 0; i < chain.step_count; i++)
        dnnl_primitive_destroy(chain.steps[i].primitive);
    for (int i = 0; i < chain.memory_count; i++)
        dnnl_memory_destroy(chain.memories[i]);
    dnnl_primitive_desc_destroy(chosen);
    return microseconds;
}

static double time_conv(const Bench *bench, const PeerLayer *layer, bool plain)
{
    const struct {
        dnnl_alg_kind_t algorithm;
        dnnl_format_tag_t layout;
    } ways[] = {
        {dnnl_convolution_direct, dnnl_format_tag_any},
        {dnnl_convolution_direct, plain ? dnnl_nchw : dnnl_nhwc},
        {dnnl_convolution_winograd, dnnl_format_tag_any},
    };
    double best = INFINITY;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        dnnl_primitive_desc_t chosen = choose_conv(bench, layer, ways[i].algorithm, ways[i].layout);
        best = fmin(best, time_choice(bench, chosen, plain));
    }
    return best;
}

static double time_fc(const Bench *bench, const PeerLayer *layer)
{
    return fmin(time_choice(bench, choose_fc(bench, layer, dnnl_format_tag_any), false),
                time_choice(bench, choose_fc(bench, layer, dnnl_oi), false));
}

int main(void)
{
    Bench bench = {0};
    require(dnnl_engine_create(&bench.engine, dnnl_cpu, 0), "open the CPU");
    require(dnnl_stream_create(&bench.stream, bench.engine, dnnl_stream_default_flags),
            "open a stream");
    PeerLayer layer;
    while (peer_read_layer(&layer)) {
        if (strcmp(layer.type, "f32") != 0) { // it has no f16 on these CPUs
            peer_answer(INFINITY, INFINITY);
        } else if (!strcmp(layer.kind, "fc")) {
            double microseconds = time_fc(&bench, &layer);
            peer_answer(microseconds, microseconds);
        } else {
            double plain_us = time_conv(&bench, &layer, true);
            peer_answer(fmin(plain_us, time_conv(&bench, &layer, false)), plain_us);
        }
    }
    dnnl_stream_destroy(bench.stream);
    dnnl_engine_destroy(bench.engine);
    return 0;
}
