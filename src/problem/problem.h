// A problem: a user's own kernel with its arguments, its sizes and its tunables. It never changes
// once loaded, so threads may share it. man/tunescope-problem.5 describes the format.
#pragma once

#include "catalog/config.h"
#include "worker/memory_plan.h"

typedef struct Problem Problem;

// A part of a value that an expression gives.
typedef struct {
    Expression *expression;
    ScalarType type;
    size_t offset;
} ComputedScalar;

typedef struct {
    Argument argument; // without its launch, and a value without its position
    Text bytes;        // of a value, with its constant parts
    VECTOR(ComputedScalar) computed;
    Expression *local_bytes;
} ProblemArgument;

// Text, and then an expression's value.
typedef struct {
    char *text;
    Expression *expression; // may be NULL
} OptionsPart;

// What a problem adds to a Stage.
typedef struct {
    char *place; // in the file
    VECTOR(ProblemArgument) arguments;
    VECTOR(OptionsPart) options;
} ProblemStage;

typedef struct {
    Kernel *kernel;              // NULL for no program; evaluate with a size's copy of it
    VECTOR(ProblemStage) stages; // one for each of the kernel's
    bool borrows_source;         // see problem/shared_sources.h
} ProblemProgram;

typedef enum { DATA_NONE, DATA_RANDOM, DATA_CONSTANT, DATA_FILE } DataKind;

typedef struct {
    DataKind kind;
    ScalarValue low, high; // a constant is `low`
    bool usual_range;      // the problem gives none
    uint64_t seed;
    char *path;
} BufferData;

// A buffer, an image or a view, at one size.
typedef struct {
    char *place;       // in the file
    Memory memory;     // without positions in a block
    Expression *count; // of a scratch buffer that depends on the configuration or the device
    BufferData first, expected;
    bool scaled;          // the relative tolerance applies to the usual size of its values as well
    bool usual_tolerance; // the problem gives none
} ProblemBuffer;

typedef struct {
    const Problem *problem;
    char *name;
    char *spec, *key; // "blur w=640 h=480", and the same for a cache
    VECTOR(ExpressionOperand) variables;
    // Copies that own nothing, and whose expressions see the variables. The kernel's fingerprint
    // covers all that decides a configuration's time or verdict.
    Kernel kernel, reference;
    VECTOR(ProblemBuffer) buffers;
    struct KnownDefault *known_default; // see problem/rules.c
    double flops, bytes;                // of one run; flops is 0 when unknown
} ProblemSize;

struct Problem {
    char *name, *path;
    char *summary, *untunable; // may be NULL
    cJSON *captured;           // may be NULL
    Strings files;             // all that it was read from
    Strings variables;         // of the sizes; the kernels' first values
    ProblemProgram program, reference;
    VECTOR(ProblemSize) sizes; // at least one
};

typedef enum { AGAINST_FILE, AGAINST_CONSTANT, AGAINST_REFERENCE, AGAINST_DEFAULT } Verification;

extern const Names role_names, verification_names;
// In the order of OpenCL's numbers, from CL_R, CL_SNORM_INT8 and CL_ADDRESS_NONE.
extern const Names channel_order_names, channel_type_names, addressing_names;

// Whether the file means to be a problem, though it may be a broken one.
bool problem_is_file(const char *path);
Problem *problem_load(const char *path, Error *error);
// The source and the data are read from beside `path`.
Problem *problem_parse(const char *text, const char *path, Error *error);
void problem_free(Problem *problem);

// What outputs are compared with. Where they differ in that, the last in the enum.
Verification problem_verification(const ProblemSize *size);
// "the default configuration's output", "want.npy". The caller frees it.
char *problem_describe_verification(const ProblemSize *size);
// "w=640 h=480". The caller frees it.
char *problem_size_summary(const ProblemSize *size);
// "reduce, finish". The caller frees it.
char *problem_entries(const ProblemProgram *program);
