// Whether a rewrite of arithmetic with constants keeps them in the range of the network's type. One
// that doesn't gives infinities or zeros where the model as written has ordinary numbers.
#pragma once

#include "model/network.h"

// The magnitudes of an array's finite elements other than zero. With none, both are 1.
typedef struct {
    double least, most;
    bool finite; // every element
} Magnitudes;

// An array whose elements are unknown passes for ordinary. So do all, once a dry pool's network
// has examined several times the size of its file.
Magnitudes magnitudes_of(Network *network, const Array *array);
// As that, without the factors that leave nothing of any value of the network's type.
Magnitudes magnitudes_of_factors(Network *network, const Array *array);
// The least and the greatest magnitude that the type holds with all its digits.
Magnitudes magnitudes_of_type(DataType type);
// Whether it is finite, and small enough that no model relies on how it rounds or overflows, as one
// does that adds 2^23 and takes it off again.
bool magnitudes_are_moderate(Network *network, const Array *array);
// The greatest shift that may be added to a product and leave it its digits.
double magnitudes_largest_shift(DataType type);
// Whether each of the array's rows, times its factor, stays in range. Either may have one for all.
// With `weights`, less than half of the rows may vanish, as those of a trained network's dead
// features do.
bool magnitudes_allow_product(Network *network, const Array *array, int64_t rows,
                              const Array *factors, bool weights);
