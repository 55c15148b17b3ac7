// What one hand of the crew does: it takes work from the schedule until there is none.
#pragma once

// A thread's function, for a Hand.
void *shift_work(void *argument);
