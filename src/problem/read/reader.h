// What the readers of a problem's parts share. Tunables, values, constraints and launch sizes are
// read by the manifest's.
#pragma once

#include "catalog/manifest/manifest.h"
#include "problem/shared_sources.h"

typedef struct {
    Manifest manifest; // its kernel is that of the program being read
    const Document *document;
    Problem *problem;
    char *folder;
    Strings buffer_names;
    uint64_t hash; // of what all sizes share
    size_t arguments;
    SharedSources *shared; // may be NULL
    char *source_key;      // under which the program's source is yet to be shared, or NULL
    uint64_t source_hash;
    bool embedded; // it is one of the examples
} ProblemReader;

// From the problem's folder. The caller frees it.
char *reader_path(const ProblemReader *reader, const char *name);
// Whether the item is a number, or a string that is only a number, which may have 64 bits.
bool reader_constant(const cJSON *item, ScalarValue *value);
bool reader_check_holds(const ProblemReader *reader, const cJSON *item, ScalarType type,
                        ScalarValue value);

// arguments.c
bool reader_arguments(ProblemReader *reader, const cJSON *list, ProblemStage *stage);
// stages.c: one stage, which in a reference may also name a source; a list of them; and the
// `prepare` and `stages` of an object.
bool reader_stage(ProblemReader *reader, ProblemProgram *program, const cJSON *item, bool prepares,
                  bool has_source);
bool reader_stage_list(ProblemReader *reader, ProblemProgram *program, const cJSON *list,
                       bool prepares);
bool reader_stages(ProblemReader *reader, ProblemProgram *program, const cJSON *owner);
// programs.c: the problem's own program, and its reference.
bool reader_programs(ProblemReader *reader);
// sizes.c: each size, with its buffers. The programs have been read.
bool reader_sizes(ProblemReader *reader);
// A number that depends on the size alone.
bool reader_evaluate(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                     ScalarValue *value);
// identity.c: its spec and key; and its fingerprint, from a hash of the sources and its buffers.
void reader_name_size(ProblemSize *size);
void reader_take_fingerprint(const ProblemReader *reader, ProblemSize *size, uint64_t hash);
// buffers.c: adds one to the size. The hash goes on with what it holds.
bool reader_buffer(ProblemReader *reader, ProblemSize *size, const cJSON *item, uint64_t *hash);
// contents.c: a buffer's data, expected content and tolerance. It has its type and role, and its
// size unless a file is to give that.
bool reader_contents(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                     ProblemBuffer *buffer, uint64_t *hash);
