// The environment variables that change what a driver does.
#pragma once

// A hash, since the values may be private. Which devices a job is given changes no driver. The
// caller frees it.
char *driver_settings_hash(void);
