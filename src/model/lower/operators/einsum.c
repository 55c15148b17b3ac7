// Einstein summation, as transposes, sums and one matrix product for each further operand.
#include "model/lower/emit.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// An operand with a label for each axis. The axes of an ellipsis have digits, counted from the
// last.
typedef struct {
    Operand operand;
    char labels[MAX_RANK + 1];
} EinsumTerm;

// With `rank` below 0, the text is the output's, and an ellipsis stands for `*ellipsis` axes.
// Otherwise that becomes the most that an ellipsis has stood for.
static void parse_labels(Lowering *lowering, const char *text, int rank, int *ellipsis,
                         char *labels)
{
    const char *dots = strstr(text, "...");
    int letters = (int)strlen(text) - (dots ? 3 : 0);
    int hidden = !dots ? 0 : rank < 0 ? *ellipsis : rank - letters, count = 0;
    if (rank >= 0 && (hidden < 0 || letters + hidden != rank))
        lowering_invalid(lowering, "'%.40s' doesn't label %d axes", text, rank);
    if (letters + hidden > MAX_RANK)
        lowering_unsupported(lowering, "its output has more than %d axes", MAX_RANK);
    for (const char *at = text; *at && !lowering_failed(lowering); at += at == dots ? 3 : 1) {
        for (int i = hidden; at == dots && i--;)
            labels[count++] = (char)('0' + i);
        if (at != dots && isalpha((unsigned char)*at))
            labels[count++] = *at;
        else if (at != dots)
            lowering_invalid(lowering, "'%.40s' has more than letters and one ellipsis", text);
    }
    labels[count] = '\0';
    *ellipsis = hidden > *ellipsis ? hidden : *ellipsis;
}

static int axis_of(const EinsumTerm *term, char label)
{
    const char *found = strchr(term->labels, label);
    return found ? (int)(found - term->labels) : NOWHERE;
}

static int64_t size_of(const EinsumTerm *term, char label)
{
    int axis = axis_of(term, label);
    return axis == NOWHERE ? 1 : term->operand.array.shape.size[axis];
}

static void drop_axis(EinsumTerm *term, int axis)
{
    Shape *shape = &term->operand.array.shape;
    for (int i = axis; i < shape->rank; i++) {
        term->labels[i] = term->labels[i + 1];
        shape->size[i] = i + 1 < shape->rank ? shape->size[i + 1] : 0;
    }
    shape->rank--;
}

// Puts the axes in that order. A label that the term lacks gets an axis of size 1.
static Operand arrange(Lowering *lowering, const EinsumTerm *term, const char *labels)
{
    int order[MAX_RANK], count = 0;
    Shape shape = {0};
    for (const char *label = labels; *label; label++) {
        shape_append(&shape, size_of(term, *label));
        if (axis_of(term, *label) != NOWHERE)
            order[count++] = axis_of(term, *label);
    }
    return emit_reshape(emit_transpose(lowering, term->operand, order), &shape);
}

// Of a label that is on two axes: they go last, and as one axis have it in every (size + 1)th
// place.
static void take_diagonal(Lowering *lowering, EinsumTerm *term, int first, int second)
{
    EinsumTerm old = *term;
    const Shape *shape = &old.operand.array.shape;
    int order[MAX_RANK], count = 0;
    Shape joined = {0};
    int64_t size = shape->size[first];
    if (size != shape->size[second]) {
        lowering_invalid(lowering, "the axes labelled %c differ in size", old.labels[first]);
        return;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis != first && axis != second) {
            term->labels[count] = old.labels[axis];
            shape_append(&joined, shape->size[axis]);
            order[count++] = axis;
        }
    }
    order[count] = first;
    order[count + 1] = second;
    term->labels[count] = old.labels[first];
    term->labels[count + 1] = '\0';
    shape_append(&joined, size * size);
    Operand square = emit_reshape(emit_transpose(lowering, old.operand, order), &joined);
    if (!lowering_failed(lowering))
        term->operand =
            emit_take(lowering, square, count, &(Stretches){&(Stretch){0, size + 1, size}, 1}, 0);
}

// Leaves each label once, and sums over those that aren't needed or that `other` only repeats.
static void simplify(Lowering *lowering, EinsumTerm *term, const char *needed,
                     const EinsumTerm *other)
{
    for (int axis = 0; term->labels[axis] && !lowering_failed(lowering); axis++) {
        if (axis_of(term, term->labels[axis]) < axis) {
            take_diagonal(lowering, term, axis_of(term, term->labels[axis]), axis);
            axis = 0;
        }
    }
    for (int axis = (int)strlen(term->labels); axis-- && !lowering_failed(lowering);) {
        char label = term->labels[axis];
        int64_t size = size_of(term, label);
        if (strchr(needed, label) || (size > 1 && size_of(other, label) > 1))
            continue;
        if (size > 1)
            term->operand = emit_reduce(lowering, term->operand, BIT(axis), MODE_SUM);
        if (!lowering_failed(lowering))
            drop_axis(term, axis);
    }
}

// Appends the term's labels that are, or aren't, in the other term and among the needed.
static int64_t pick(const EinsumTerm *term, const EinsumTerm *other, bool shared,
                    const char *needed, bool kept, Text *labels)
{
    int64_t count = 1;
    for (const char *label = term->labels; *label; label++) {
        if ((axis_of(other, *label) != NOWHERE) == shared && !strchr(needed, *label) != kept) {
            text_append_bytes(labels, label, 1);
            count *= size_of(term, *label);
        }
    }
    return count;
}

// The shared labels that are needed make the stack, and the other shared ones are summed over.
static EinsumTerm multiply(Lowering *lowering, EinsumTerm a, EinsumTerm b, const char *needed)
{
    EinsumTerm whole_a = a, result = {UNKNOWN_OPERAND};
    simplify(lowering, &a, needed, &b);
    simplify(lowering, &b, needed, &whole_a);
    SCOPED Text stack = {0}, rows = {0}, sums = {0}, columns = {0};
    pick(&a, &b, true, needed, true, &stack);
    int64_t height = pick(&a, &b, false, needed, true, &rows);
    int64_t depth = pick(&a, &b, true, needed, false, &sums);
    int64_t width = pick(&b, &a, false, needed, true, &columns);
    if (stack.length + 2 > MAX_RANK || stack.length + rows.length + columns.length > MAX_RANK)
        lowering_unsupported(lowering, "a product has more than %d axes", MAX_RANK);
    Shape left = {0}, right = {0}, shape = {0};
    for (const char *label = a.labels; *label; label++)
        if (size_of(&a, *label) != size_of(&b, *label) && size_of(&a, *label) > 1 &&
            size_of(&b, *label) > 1)
            lowering_invalid(lowering, "the axes labelled %c differ in size", *label);
    if (lowering_failed(lowering))
        return result;
    for (const char *label = text_view(&stack); *label; label++) {
        shape_append(&left, size_of(&a, *label));
        shape_append(&right, size_of(&b, *label));
    }
    shape_append(&left, height), shape_append(&left, depth);
    shape_append(&right, depth), shape_append(&right, width);
    SCOPED char *of_a = xasprintf("%s%s%s", text_view(&stack), text_view(&rows), text_view(&sums));
    SCOPED char *of_b =
        xasprintf("%s%s%s", text_view(&stack), text_view(&sums), text_view(&columns));
    snprintf(result.labels, sizeof result.labels, "%s%s%s", text_view(&stack), text_view(&rows),
             text_view(&columns));
    for (const char *label = result.labels; *label; label++)
        shape_append(&shape, size_of(size_of(&a, *label) > 1 ? &a : &b, *label));
    Operand first = emit_reshape(arrange(lowering, &a, of_a), &left);
    Operand second = emit_reshape(arrange(lowering, &b, of_b), &right);
    result.operand = emit_reshape(emit_matmul(lowering, first, second, false), &shape);
    return result;
}

// Without an arrow: an ellipsis, and then the letters that occur once, in order.
static char *implicit_output(const char *inputs)
{
    Text output = {0};
    text_append(&output, "...");
    for (int letter = 'A'; letter <= 'z'; letter++)
        if (isalpha(letter) && strchr(inputs, letter) &&
            strchr(inputs, letter) == strrchr(inputs, letter))
            text_printf(&output, "%c", letter);
    return text_take(&output);
}

Strings einsum_parts(const Node *node)
{
    const Attribute *equation = node_attribute(node, "equation");
    SCOPED Text tidy = {0};
    text_append(&tidy, "");
    for (const char *at = equation && equation->text ? equation->text : ""; *at; at++)
        text_append_bytes(&tidy, at, *at != ' ');
    char *arrow = strstr(tidy.data, "->");
    SCOPED char *output = arrow ? xstrdup(arrow + 2) : implicit_output(tidy.data);
    if (arrow)
        *arrow = '\0';
    Strings parts = {0};
    for (char *rest = tidy.data; rest;)
        strings_add(&parts, strsep(&rest, ","));
    strings_add(&parts, output);
    return parts;
}

static void check_output(Lowering *lowering, const char *output, const char *inputs)
{
    for (const char *label = output; *label; label++)
        if (!strchr(inputs, *label) || strchr(label + 1, *label))
            lowering_invalid(lowering, "its output's label %c is repeated, or no input's", *label);
}

static Operand einsum(Lowering *lowering)
{
    size_t count = lowering->node->inputs.count;
    SCOPED_STRINGS Strings parts = einsum_parts(lowering->node);
    if (parts.count != count + 1)
        return lowering_invalid(lowering, "its equation isn't one for %zu inputs", count);
    SCOPED EinsumTerm *terms = xcalloc(count + 1, sizeof *terms);
    SCOPED Text later = {0}; // the inputs' labels, and then the output's
    int ellipsis = 0;
    for (size_t i = 0; i <= count; i++) {
        terms[i].operand = i < count ? lowering_input(lowering, i) : UNKNOWN_OPERAND;
        if (i < count && !array_count(&terms[i].operand.array))
            lowering_unsupported(lowering, "it computes with an empty tensor");
        parse_labels(lowering, parts.items[i], i < count ? terms[i].operand.array.shape.rank : -1,
                     &ellipsis, terms[i].labels);
        if (i == count)
            check_output(lowering, terms[i].labels, text_view(&later));
        text_append(&later, terms[i].labels);
    }
    EinsumTerm result = terms[0];
    const char *needed = text_view(&later) + strlen(result.labels);
    for (size_t i = 1; i < count && !lowering_failed(lowering); i++) {
        needed += strlen(terms[i].labels);
        result = multiply(lowering, result, terms[i], needed);
    }
    simplify(lowering, &result, terms[count].labels, &(EinsumTerm){0});
    return lowering_failed(lowering) ? UNKNOWN_OPERAND
                                     : arrange(lowering, &result, terms[count].labels);
}

const Operator einsum_operators[] = {
    {"Einsum", einsum, "D+", "equation=*"},
    {0},
};
