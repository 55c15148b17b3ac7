// The state of making a ProblemReference: shared by reference.c, which fills the data and runs
// kernels, and expected_outputs.c, which judges what they gave.
#pragma once

#include "problem/trial.h"

// A reference runs into both. The first is a NaN in every real type, and the second is finite.
enum { FIRST_POISON = 0xff, SECOND_POISON = 0x3c };

typedef struct {
    const ProblemBuffer *buffer;
    Memory *memory;
    char *first, *want; // in the block
    char *again;        // what another run gave; NULL unless a kernel computes `want`
    size_t values, unwritten, not_finite, zeros;
    bool *is_unwritten; // for each scalar; NULL when none is
} ExpectedOutput;

typedef VECTOR(ExpectedOutput) ExpectedOutputs;

// After the runs, if any: takes the counts and sets the tolerance. Fails when the two runs
// disagree. `maker` names what ran.
bool expected_output_examine(ExpectedOutput *output, const char *maker, Error *error);
// Whether `again` has every value that is wanted, and some more where nothing is.
bool expected_output_is_exceeded(ExpectedOutput *output);
// Gives a poisoned output a first content that is wrong for every value that is to be written.
void expected_output_set_poison(const ExpectedOutput *output);
// Refuses outputs that would let a wrong configuration pass, and remarks on lesser gaps.
bool expected_outputs_check(const ExpectedOutputs *outputs, const char *maker, Strings *remarks,
                            Error *error);
