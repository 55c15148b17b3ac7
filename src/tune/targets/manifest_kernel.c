#include "tune/targets/manifest_kernel.h"

TuneKernel tune_kernel_of(const Kernel *kernel)
{
    TuneKernel described = {kernel->name, kernel->fingerprint, .handle = kernel};
    vector_each (tunable, &kernel->tunables) {
        TunableValues values = {xstrdup(tunable->name), .labels = strings_copy(&tunable->labels)};
        for (size_t i = 0; i < tunable->values.count; i++) {
            ExpressionOperand value =
                tunable->operands.count ? tunable->operands.items[i]
                                        : (ExpressionOperand){.integer = tunable->values.items[i]};
            tunable_add_value(&values, value.type == OPERAND_WORD
                                           ? (TunableValue){.word = tunable->spellings.items[i]}
                                           : (TunableValue){operand_real(value)});
        }
        vector_push(&described.tunables, values);
    }
    return described;
}
