// The single changes that a what-if search tries on a layer and a device.
#pragma once

#include "catalog/kernel.h"

typedef struct {
    Layer layer;
    Device device;    // shares the real one's strings
    double cost;      // of the moves so far: a change of storage costs least, and of shape most
    bool keeps_maths; // only layouts and padding may change
} Situation;

typedef void MoveVisitor(const Situation *moved, void *context);

// Both visit only possible layers. The first changes types, layouts, padding, the features of the
// key and the device; the second changes shapes, guided by the numbers in the constraints.
void moves_of_storage(const Kernel *kernel, const Situation *from, MoveVisitor *visit,
                      void *context);
void moves_of_shape(const Kernel *kernel, const Situation *from, MoveVisitor *visit, void *context);
// The move to a device with ample work-groups and local memory; either alone may not do.
Situation moves_make_room(const Situation *from);
// In all, and along each side.
void moves_set_group_size(Device *device, int64_t size);
