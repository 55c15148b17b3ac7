// What one thread of the threads does: it takes work from the schedule until there is none.
#pragma once

// A thread's function, for a TuneThread.
void *thread_work(void *argument);
