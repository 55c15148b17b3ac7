// Signals as events for a poll loop.
#pragma once

// Catches SIGINT, SIGTERM, SIGHUP and SIGWINCH. Returns a descriptor that is readable while one
// waits.
int signals_watch(void);
// The next signal that arrived, or 0.
int signals_take(void);
