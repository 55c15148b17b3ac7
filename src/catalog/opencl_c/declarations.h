// A preprocessed program, cut into its declarations at file scope.
#pragma once

#include "catalog/opencl_c/parsed_source.h"
#include "catalog/opencl_c/preprocessor.h"

// Where undecided branches overlap several declarations, they count as one with several names.
typedef struct {
    size_t start, end; // in the preprocessor's output
    bool is_function, has_body, is_typedef;
    bool is_certain; // no undecided branch holds it or its head
    bool is_overload, is_enum;
} Declaration;

// What may come after a token, in any branch.
enum {
    FOLLOWED_BY_ARGUMENTS = 1,
    FOLLOWED_BY_BRACKET_THEN_ARGUMENTS = 2, // (f)(x)
    FOLLOWED_BY_DECLARATOR_END = 4,
    FOLLOWED_BY_BRACE = 8,
    FOLLOWED_BY_ATTRIBUTE = 16,
};

struct ParsedSource {
    Preprocessor preprocessor;
    VECTOR(Declaration) declarations;
    uint8_t *followed_by; // for each token
};

typedef VECTOR(const Declaration *) DeclarationList;

// The entry's own declarations, then those of every name that they mention, and so on.
DeclarationList declarations_reached(const ParsedSource *parsed, const Symbol *entry);
