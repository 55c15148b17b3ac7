// Problems from a few lines of JSON, in which ` stands for a double quote.
#pragma once

#include "support.h"

#include "problem/problem.h"

#define OUTPUT "`buffers`: {`y`: {`type`: `float`, `count`: 8, `role`: `output`}}"
#define STAGE "`stages`: [{`entry`: `k`, `args`: [`y`], `global`: [8]}]"

static char test_device_name[] = "gpu";
static const Device test_device = {test_device_name, .driver = test_device_name, .compute_units = 4,
                                   .max_work_group_size = 256, .local_memory_bytes = 1024};

// `members` follow the version, from the second line on.
static inline Problem *parse_with_source(const char *members, const char *source, Error *error)
{
    SCOPED char *text = xasprintf("{`problem`: 1,\n%s}", members), *path = scratch_path("p.json");
    for (char *quote = text; (quote = strchr(quote, '`'));)
        *quote = '"';
    free(scratch_file("p.cl", source));
    return problem_parse(text, path, error);
}

static inline Problem *problem_from(const char *members)
{
    Error error;
    Problem *problem = parse_with_source(members, "__kernel void k() {}\n", &error);
    assert_ok(problem, error);
    return problem;
}
