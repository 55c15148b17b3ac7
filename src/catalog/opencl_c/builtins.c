#include "catalog/opencl_c/builtins.h"

#include "base/map.h"
#include "base/text.h"
#include "base/vector.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

// A name that ends in * is a prefix, and one that ends in # also has the sizes of vectors. A whole
// name comes before any prefix, and an earlier prefix before a later.
static const struct {
    BuiltinInfo info;
    const char *names;
} groups[] = {
    {{BUILTIN_FUNCTION, "a local id"}, "get_local_id get_local_linear_id"},
    {{BUILTIN_FUNCTION, "a group id"}, "get_group_id"},
    {{BUILTIN_FUNCTION, "the local size"}, "get_local_size get_enqueued_local_size"},
    {{BUILTIN_FUNCTION, "the number of groups"}, "get_num_groups"},
    {{BUILTIN_FUNCTION, "a barrier"}, "barrier work_group_barrier"},
    {{BUILTIN_FUNCTION, "a fence"},
     "mem_fence read_mem_fence write_mem_fence atomic_work_item_fence"},
    {{BUILTIN_QUALIFIER, "local memory"}, "local __local opencl_local __opencl_local__"},
    {{BUILTIN_FUNCTION, "local memory"}, "to_local"},
    {{BUILTIN_FUNCTION, "a work-group function"}, "work_group_* intel_work_group_*"},
    {{BUILTIN_FUNCTION, "a copy by the work-group"}, "async_work_group_* wait_group_events"},
    {{BUILTIN_FUNCTION, "a sub-group function"},
     "sub_group_* intel_sub_group_* qcom_sub_group_* get_sub_group_* get_max_sub_group_size "
     "get_num_sub_groups get_enqueued_num_sub_groups"},
    {{BUILTIN_FUNCTION, "a required size"},
     "reqd_work_group_size intel_reqd_sub_group_size reqd_sub_group_size qcom_reqd_sub_group_size "
     "required_num_sub_groups max_work_group_size amdgpu_flat_work_group_size "
     "intel_reqd_workgroup_walk_order"},
    {{BUILTIN_FUNCTION, "an atomic operation"},
     "atomic_* atom_* __atomic_* __sync_* __c11_atomic_* __opencl_atomic_*"},
    {{BUILTIN_TYPE, "an atomic type"},
     "_Atomic atomic_int atomic_uint atomic_long atomic_ulong atomic_half atomic_float "
     "atomic_double atomic_flag atomic_size_t atomic_intptr_t atomic_uintptr_t atomic_ptrdiff_t "
     "counter32_t counter64_t"},
    {{BUILTIN_FUNCTION, "output in the order of the work-items"}, "printf"},
    {{BUILTIN_KEYWORD, "inline assembly"}, "asm __asm __asm__"},
    {{BUILTIN_FUNCTION, "device-side enqueue"}, "enqueue_kernel enqueue_marker get_default_queue"},
    {{BUILTIN_TYPE, "device-side enqueue"}, "queue_t ndrange_t clk_event_t"},
    {{BUILTIN_FUNCTION, "a pipe"}, "read_pipe write_pipe reserve_read_pipe reserve_write_pipe"},
    {{BUILTIN_KEYWORD, "a compiler's built-in"}, "__builtin_* __spirv_* __nvvm_* __ockl_*"},

    {{BUILTIN_KEYWORD},
     "if else for while do switch case default break continue return goto sizeof vec_step typedef "
     "struct union enum __attribute__ __attribute typeof __typeof __typeof__ _Alignof __alignof "
     "__alignof__ _Alignas _Static_assert _Generic __extension__ true false"},
    {{BUILTIN_QUALIFIER},
     "const __const volatile __volatile __volatile__ restrict __restrict __restrict__ static "
     "extern "
     "inline __inline __inline__ register kernel __kernel global __global constant __constant "
     "private __private generic __generic read_only __read_only write_only __write_only read_write "
     "__read_write"},
    {{BUILTIN_TYPE},
     "void bool signed unsigned char# uchar# short# ushort# int# uint# long# ulong# half# float# "
     "double# size_t ptrdiff_t intptr_t uintptr_t sampler_t event_t image1d_t image1d_array_t "
     "image1d_buffer_t image2d_t image2d_array_t image2d_depth_t image2d_array_depth_t image3d_t"},
    {{BUILTIN_FUNCTION},
     "get_global_id get_global_size get_global_offset get_global_linear_id get_work_dim "
     "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos "
     "cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp "
     "hypot "
     "ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter "
     "pow pown powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh "
     "tanpi tgamma trunc abs abs_diff add_sat hadd rhadd clamp clz ctz mad_hi mad_sat max min "
     "mul_hi rotate sub_sat upsample popcount mad24 mul24 degrees mix radians step smoothstep sign "
     "cross dot distance length normalize fast_distance fast_length fast_normalize isequal "
     "isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan "
     "isnormal isordered isunordered signbit any all bitselect select shuffle shuffle2 prefetch "
     "to_global to_private bit_reverse bitfield_insert bitfield_extract_signed "
     "bitfield_extract_unsigned dot_acc_sat dot_4x8packed_* dot_acc_sat_4x8packed_* native_* "
     "half_* "
     "convert_* as_* vload* vstore* read_image* write_image* get_image_* arm_dot arm_dot_acc "
     "arm_dot_acc_sat intel_convert_* amd_pack amd_unpack* amd_bitalign amd_bytealign amd_lerp "
     "amd_sad amd_sad4 amd_sadhi amd_sadd amd_sadw amd_msad amd_qsad amd_mqsad amd_bfe amd_bfm "
     "amd_min3 amd_max3 amd_median3 "
     "aligned __aligned__ endian vec_type_hint work_group_size_hint opencl_unroll_hint "
     "ext_vector_type vector_size"},
    {{BUILTIN_MACRO},
     "cl_* cles_* CL_* CLK_* FP_* FLT_* DBL_* HALF_DIG HALF_MANT_DIG HALF_MAX HALF_MIN "
     "HALF_EPSILON HALF_RADIX HALF_MAX_EXP HALF_MIN_EXP HALF_MAX_10_EXP HALF_MIN_10_EXP M_E M_E_* "
     "M_PI M_PI_* M_1_PI* M_2_PI* M_2_SQRTPI* M_LOG2E* M_LOG10E* M_LN2* M_LN10* M_SQRT2* "
     "M_SQRT1_2* "
     "CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX "
     "INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX MAXFLOAT HUGE_VAL HUGE_VALF INFINITY NAN NULL "
     "MAX_WORK_DIM ATOMIC_FLAG_INIT ATOMIC_VAR_INIT kernel_exec POCL_* LLVM_* CLANG_* NV_CL_* "
     "linux unix __*"},
};

typedef struct {
    char *text;
    size_t group;
} BuiltinPrefix;

static Map whole_names;
static VECTOR(BuiltinPrefix) prefixes;

static void index_names(void)
{
    static const char *const sizes[] = {"", "2", "3", "4", "8", "16"};
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        SCOPED_STRINGS Strings names = strings_split(groups[group].names, " ");
        vector_each (name, &names) {
            int length = (int)strcspn(*name, "*#");
            char last = (*name)[length];
            if (last == '*')
                vector_push(&prefixes, (BuiltinPrefix){xstrndup(*name, (size_t)length), group});
            for (size_t i = 0; i < (last == '#' ? COUNT_OF(sizes) : !last); i++) {
                SCOPED char *whole = xasprintf("%.*s%s", length, *name, sizes[i]);
                map_set(&whole_names, whole, group);
            }
        }
    }
}

BuiltinInfo builtin_find(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_names);
    size_t group;
    if (map_get(&whole_names, name, &group))
        return groups[group].info;
    vector_each (prefix, &prefixes)
        if (*name == *prefix->text && text_starts_with(name, prefix->text))
            return groups[prefix->group].info;
    // C reserves these for the compiler.
    return (BuiltinInfo){name[0] == '_' && isupper((unsigned char)name[1]) ? BUILTIN_MACRO
                                                                           : BUILTIN_NONE};
}

bool builtin_may_be_extension(const char *name)
{
    static const char *const starts[] = {"__",   "intel_", "amd_", "arm_",  "qcom_",
                                         "img_", "nv_",    "viv_", "clock_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return false;
}
