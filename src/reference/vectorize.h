// Included last by the files whose loops touch every element, so that those loops are vectorised
// in every build type, for the processor that runs them.
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O3", "fp-contract=fast", "no-trapping-math")
#endif

// Before a static function: it is also compiled for each of these instruction sets.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define ALSO_FOR(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#else
#define ALSO_FOR(...)
#endif
