#include "layer/weights_layout.h"

static const char *const layouts[] = {"oiyx", "yxio", "iyxo", "oyxi", "os_i_osv16", "os_iyx_osv16"};
const Names weights_layout_names = NAMES("weights layout", layouts);
