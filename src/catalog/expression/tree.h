// An expression's parsed form, shared by its parser and its evaluator.
#pragma once

#include "catalog/expression/expression.h"

typedef enum {
    NODE_NUMBER,
    NODE_CONSTANT, // a number with a name, such as bfyx
    NODE_VARIABLE,
    NODE_LOCAL,
    NODE_HAS,
    NODE_CHOICE,
    NODE_NEGATE,
    NODE_NOT,
    NODE_COMPLEMENT,
    NODE_OR,
    NODE_AND,
    NODE_BIT_OR,
    NODE_BIT_XOR,
    NODE_BIT_AND,
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_LESS,
    NODE_AT_MOST,
    NODE_GREATER,
    NODE_AT_LEAST,
    NODE_SHIFT_LEFT,
    NODE_SHIFT_RIGHT,
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_REMAINDER,
    NODE_MIN,
    NODE_MAX,
    NODE_CEIL_DIV,
    NODE_ROUND_UP,
} NodeType;

enum { NO_NODE = -1 };

typedef struct {
    NodeType type;
    int64_t value;   // a number, or which variable, local or capability
    int operands[3]; // positions in `nodes`, or NO_NODE
    int height;
    bool chained; // the `<= c` of a <= b <= c: its first operand is the comparison before it
} ExpressionNode;

struct Expression {
    char *text;
    VECTOR(ExpressionNode) nodes; // the root is last
};
