#include "targets.h"

#include "catalog/opencl_c/parsed_source.h"

#include <assert.h>

static bool is_free(const char *text, const char *options)
{
    ParsedSource *parsed = parsed_source_new(&(SourceText){text, "fuzz.cl", options});
    SCOPED char *reason = parsed_source_local_size_use(parsed, "k");
    assert(!reason || *reason);
    parsed_source_free(parsed);
    return !reason;
}

// A kernel that the source calls free is defined in it, so one more definition is seen too.
void fuzz_opencl_c(const Text *input)
{
    is_free("kernel void k() { X; }", text_view(input));
    if (!is_free(text_view(input), "-DN=4"))
        return;
    SCOPED char *tied = xasprintf("kernel void k() { barrier(0); }\n%s", text_view(input));
    assert(!is_free(tied, "-DN=4"));
}
