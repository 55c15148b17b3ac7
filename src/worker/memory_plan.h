// The buffers, images and arguments of a problem's trial, and what their contents must be. The
// contents themselves lie in a block that the worker shares. It travels to the worker as it is.
#pragma once

#include "reference/expected.h"
#include "worker/message.h"

typedef enum { ROLE_INPUT, ROLE_OUTPUT, ROLE_INPUT_OUTPUT, ROLE_SCRATCH } MemoryRole;

enum { NO_CONTENT = -1, NO_PARENT = -1, MEMORY_NAME_BYTES = 64, PLACE_BYTES = 160 };

typedef struct {
    uint32_t order, channel_type; // OpenCL's numbers
    int64_t width, height;        // 0 for a buffer
} ImageShape;

typedef struct {
    char name[MEMORY_NAME_BYTES];
    MemoryRole role;
    int64_t bytes; // a kernel gets NULL for a buffer of none
    ImageShape image;
    int64_t parent, offset; // of a view, which has no content and no checks of its own
    ElementRule rule;
    bool restored; // before every launch, timed or not
    bool poisoned; // its first content is poison
    // Positions in the block. Without a first content it starts as zeros.
    int64_t first_content, expected;
    int64_t recorded; // where the check puts the output, in place of comparing it
} Memory;

typedef enum {
    ARGUMENT_MEMORY,
    ARGUMENT_NULL,
    ARGUMENT_VALUE,
    ARGUMENT_LOCAL,
    ARGUMENT_SAMPLER,
} ArgumentKind;

typedef struct {
    uint32_t normalized, addressing, filter; // OpenCL's numbers
} SamplerSettings;

typedef struct {
    size_t launch; // those of one launch follow each other
    ArgumentKind kind;
    size_t position; // of its memory, or of its bytes in `values`
    int64_t bytes;   // of a value or of local memory
    VectorType type; // of a value; it has no lanes for a struct or raw bytes
    SamplerSettings sampler;
    char place[PLACE_BYTES]; // in the problem's file
} Argument;

typedef struct {
    VECTOR(Memory) memories;
    VECTOR(Argument) arguments;
    Text values;
} MemoryPlan;

static inline bool role_is_output(MemoryRole role)
{
    return role == ROLE_OUTPUT || role == ROLE_INPUT_OUTPUT;
}

void memory_plan_send(const MemoryPlan *plan, Message *request);
// Free the plan even after a failure.
bool memory_plan_receive(const Message *request, MemoryPlan *plan, Error *error);
void memory_plan_free(MemoryPlan *plan);
