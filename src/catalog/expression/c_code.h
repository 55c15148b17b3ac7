// An expression as C code, for an exported header. The code calls the tsx_ functions of
// kernels/templates/problem_export.h.in, which clear `ok` where evaluation here would fail.
#pragma once

#include "catalog/expression/expression.h"

typedef struct {
    char *text; // the caller frees it
    OperandType type;
} CCode;

typedef struct {
    Scope *scope;        // gives whatever doesn't vary
    const CCode *locals; // those with a text vary
    bool knows_device;
} CTranslation;

typedef enum { AS_VALUE, AS_TRUTH, AS_INTEGER } CodeUse;

bool expression_varies(const Expression *expression, const CTranslation *translation);
bool expression_to_c(const Expression *expression, const CTranslation *translation, CodeUse use,
                     CCode *code, Error *error);
// A literal that means the same in C and C++, whatever bytes a word has.
void operand_append_c(ExpressionOperand operand, Text *text);
