// Evaluating a parsed expression, with every overflow caught.
#include "catalog/expression/tree.h"

#include "base/number.h"
#include "catalog/expression/variable.h"

#include <inttypes.h>

void expression_free(Expression *expression)
{
    if (!expression)
        return;
    free(expression->text);
    vector_free(&expression->nodes);
    free(expression);
}

const char *expression_text(const Expression *expression)
{
    return expression->text;
}

// Returns the fault, or NULL.
static const char *divide(NodeType type, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0)
        return "division by zero";
    if (a == INT64_MIN && b == -1)
        return "overflow";
    int64_t ceiling = a / b + (a % b != 0 && (a < 0) == (b < 0));
    *result = type == NODE_DIVIDE ? a / b : type == NODE_REMAINDER ? a % b : ceiling;
    return type == NODE_ROUND_UP && __builtin_mul_overflow(ceiling, b, result) ? "overflow" : NULL;
}

static const char *calculate(NodeType type, int64_t a, int64_t b, int64_t *result)
{
    bool overflow = false;
    // clang-format off
    switch (type) {
    case NODE_NEGATE:     overflow = __builtin_sub_overflow((int64_t)0, a, result); break;
    case NODE_ADD:        overflow = __builtin_add_overflow(a, b, result); break;
    case NODE_SUBTRACT:   overflow = __builtin_sub_overflow(a, b, result); break;
    case NODE_MULTIPLY:   overflow = __builtin_mul_overflow(a, b, result); break;
    case NODE_NOT:        *result = !a; break;
    case NODE_COMPLEMENT: *result = ~a; break;
    case NODE_OR:         *result = a || b; break;
    case NODE_AND:        *result = a && b; break;
    case NODE_BIT_OR:     *result = a | b; break;
    case NODE_BIT_XOR:    *result = a ^ b; break;
    case NODE_BIT_AND:    *result = a & b; break;
    case NODE_EQUAL:      *result = a == b; break;
    case NODE_UNEQUAL:    *result = a != b; break;
    case NODE_LESS:       *result = a < b; break;
    case NODE_AT_MOST:    *result = a <= b; break;
    case NODE_GREATER:    *result = a > b; break;
    case NODE_AT_LEAST:   *result = a >= b; break;
    case NODE_MIN:        *result = min_i64(a, b); break;
    case NODE_MAX:        *result = max_i64(a, b); break;
    // clang-format on
    case NODE_SHIFT_LEFT:
        overflow = b < 0 || b > 62 || __builtin_mul_overflow(a, INT64_C(1) << b, result);
        break;
    case NODE_SHIFT_RIGHT:
        overflow = b < 0 || b > 63;
        *result = overflow ? 0 : a >> b;
        break;
    default:
        return divide(type, a, b, result);
    }
    return overflow ? "overflow" : NULL;
}

static bool evaluate(const Expression *expression, const ExpressionNode *node, Scope *scope,
                     int64_t *value, Error *error);

// Each operand is evaluated once, and none after a comparison that fails. `last` gets the latest.
static bool evaluate_chain(const Expression *expression, const ExpressionNode *node, Scope *scope,
                           int64_t *holds, int64_t *last, Error *error)
{
    const ExpressionNode *nodes = expression->nodes.items, *first = &nodes[node->operands[0]];
    int64_t left = 0;
    *holds = true;
    if (node->chained ? !evaluate_chain(expression, first, scope, holds, &left, error)
                      : !evaluate(expression, first, scope, &left, error))
        return false;
    if (!*holds)
        return true;
    if (!evaluate(expression, &nodes[node->operands[1]], scope, last, error))
        return false;
    calculate(node->type, left, *last, holds);
    return true;
}

static bool evaluate(const Expression *expression, const ExpressionNode *node, Scope *scope,
                     int64_t *value, Error *error)
{
    switch (node->type) {
    case NODE_NUMBER:
    case NODE_CONSTANT:
        *value = node->value;
        return true;
    case NODE_VARIABLE:
        *value = variable_value((size_t)node->value, scope->layer, scope->device);
        return true;
    case NODE_HAS:
        *value = device_has(scope->device, (Capability)node->value);
        return true;
    case NODE_LOCAL:
        return scope->local(scope, (size_t)node->value, value, error);
    default:
        break;
    }
    const ExpressionNode *nodes = expression->nodes.items;
    int64_t a, b = 0;
    if (node->chained)
        return evaluate_chain(expression, node, scope, value, &b, error);
    if (!evaluate(expression, &nodes[node->operands[0]], scope, &a, error))
        return false;
    if (node->type == NODE_CHOICE)
        return evaluate(expression, &nodes[node->operands[a ? 1 : 2]], scope, value, error);
    bool decided = (node->type == NODE_AND && !a) || (node->type == NODE_OR && a);
    if (node->operands[1] != NO_NODE && !decided &&
        !evaluate(expression, &nodes[node->operands[1]], scope, &b, error))
        return false;
    const char *fault = calculate(node->type, a, b, value);
    return !fault || error_set(error, ERROR_INPUT, "%s in '%.200s'", fault, expression->text);
}

bool expression_evaluate(const Expression *expression, Scope *scope, int64_t *value, Error *error)
{
    return evaluate(expression, vector_last(&expression->nodes), scope, value, error);
}

bool expression_uses_local(const Expression *expression, size_t position)
{
    vector_each (node, &expression->nodes)
        if (node->type == NODE_LOCAL && (size_t)node->value == position)
            return true;
    return false;
}

void expression_add_numbers(const Expression *expression, Numbers *numbers)
{
    vector_each (node, &expression->nodes)
        if (node->type == NODE_NUMBER)
            vector_push(numbers, node->value);
}

static bool appears_earlier(const Expression *expression, const ExpressionNode *node)
{
    for (const ExpressionNode *earlier = expression->nodes.items; earlier < node; earlier++)
        if (earlier->type == node->type && earlier->value == node->value)
            return true;
    return false;
}

void expression_append_values(const Expression *expression, Scope *scope, const Names *locals,
                              Text *text)
{
    vector_each (node, &expression->nodes) {
        int64_t value;
        if (node->type < NODE_VARIABLE || node->type > NODE_HAS ||
            appears_earlier(expression, node) ||
            !evaluate(expression, node, scope, &value, IGNORE_ERROR))
            continue;
        size_t which = (size_t)node->value;
        const Names *value_names = node->type == NODE_VARIABLE ? variable_value_names(which) : NULL;
        text_separate(text, ", ");
        if (node->type == NODE_HAS)
            text_printf(text, "has(%s)", capability_names.names[which]);
        else
            text_append(text, (node->type == NODE_LOCAL ? locals : variable_names())->names[which]);
        if (value_names)
            text_printf(text, " = %s", value_names->names[value]);
        else
            text_printf(text, " = %" PRId64, value);
    }
}
