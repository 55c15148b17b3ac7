// Where work-items meet in memory, their order decides the result, and the local size their order.
#include "catalog/opencl_c/trace.h"

// A place that the work-item also writes is its own.
static bool reads_from_others(const KernelTrace *trace, const MemoryAccess *read)
{
    bool is_written = false;
    vector_each (write, &trace->writes) {
        if (!(write->address.buffers & read->address.buffers))
            continue;
        if (write->address.number == read->address.number)
            return false;
        is_written = true;
    }
    return is_written;
}

static const char *judge_write(const KernelTrace *trace, const MemoryAccess *write)
{
    if (write->address.from_data)
        return "writes to a place that its data chooses";
    unsigned needed = write->updates || !write->address.ids ? trace->ids : write->ids;
    return needed & ~write->address.ids ? "writes to a place that other work-items write too"
                                        : NULL;
}

static char *describe(const ParsedSource *parsed, const MemoryAccess *access, const char *what)
{
    return xasprintf("%s, so it may have a data race (%s:%u)", what,
                     parsed->preprocessor.files.items[access->token.file].path, access->token.line);
}

char *parsed_source_race(const ParsedSource *parsed, const char *entry, unsigned dimensions)
{
    const Symbol *symbol = symbols_find(&parsed->preprocessor.symbols, entry);
    if (!symbol || !dimensions)
        return NULL;
    SCOPED_WITH(kernel_trace_free) KernelTrace trace = kernel_trace(parsed, symbol, dimensions);
    if (trace.is_cut_short)
        return xstrdup("is too long or too deeply nested to be checked for data races");
    vector_each (write, &trace.writes)
        if (judge_write(&trace, write))
            return describe(parsed, write, judge_write(&trace, write));
    vector_each (read, &trace.reads)
        if (trace.ids && reads_from_others(&trace, read))
            return describe(parsed, read, "reads a buffer that it writes, at another place");
    return NULL;
}
