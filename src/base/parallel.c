#include "base/parallel.h"

#include "base/thread.h"
#include "base/vector.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*body)(size_t index, void *context);
    void *context;
} Loop;

size_t parallel_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void *take_indices(void *argument)
{
    Loop *loop = argument;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(index, loop->context);
    return NULL;
}

void parallel_for(size_t count, void (*body)(size_t index, void *context), void *context)
{
    Loop loop = {.count = count, .body = body, .context = context};
    SCOPED VECTOR(pthread_t) threads = {0};
    size_t cores = parallel_cores();
    for (size_t i = 1; i < cores && i < count; i++) {
        pthread_t thread;
        if (thread_start(&thread, take_indices, &loop))
            vector_push(&threads, thread);
    }
    take_indices(&loop);
    vector_each (thread, &threads)
        pthread_join(*thread, NULL);
}
