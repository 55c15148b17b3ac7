// Copies from global to local memory that run while the work-item goes on, on NVIDIA's GPUs with
// tensor cores. Elsewhere they are plain copies.
//
//   copy_start(due, slot, source, wanted)
//       If it is `due`, starts to copy 16 bytes, or zeros where they aren't `wanted`. Neither
//       condition costs a branch.
//   COPIES_COMMIT()        closes a batch of copies
//   COPIES_WAIT(pending)   waits until at most `pending` of this work-item's batches are unfinished

// A copy that bypasses the first-level cache is much slower wherever a neighbour reads the same.
#if COPIES_BYPASS
#define COPY_CACHE "cg"
#else
#define COPY_CACHE "ca"
#endif

#if HAS_TENSOR_CORES

#define COPIES_COMMIT() __asm__ volatile("cp.async.commit_group;" ::: "memory")
#define COPIES_WAIT(pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#else

#define COPIES_COMMIT()
#define COPIES_WAIT(pending)

#endif

INLINE void copy_start(bool due, __local void *slot, const __global void *source, bool wanted)
{
#if HAS_TENSOR_CORES
    __asm__ volatile("{ .reg .pred due; setp.ne.b32 due, %3, 0;"
                     "@due cp.async." COPY_CACHE ".shared.global [%0], [%1], 16, %2; }"
                     :
                     : "r"((uint)(size_t)slot), "l"((size_t)source), "r"(wanted ? 16 : 0),
                       "r"((int)due)
                     : "memory");
#else
    if (due)
        *(__local float4 *)slot = wanted ? *(const __global float4 *)source : (float4)0;
#endif
}

// Starts this work-item's share of a copy of `count` neighbouring slots.
INLINE void copy_stretch(bool due, __local void *slots, const __global void *source, int count)
{
    uint id = (uint)get_local_id(0) % THREADS;
    UNROLLED (i, (count + THREADS - 1) / THREADS)
        copy_start(due && (count % THREADS == 0 || id + i * THREADS < count),
                   (__local float4 *)slots + id + i * THREADS,
                   (const __global float4 *)source + id + i * THREADS, true);
}
