// Reads the lanes of an input that is repeated along its axes of size 1.
#include "lanes.cl"

#define REPEATED_PLACE(T, at)                                                  \
    (WALK == WALK_FLAT ? place(0, 0, 0, T##_COUNT > 1 ? (at).x : 0)            \
                       : place(T##_B > 1 ? (at).b : 0, T##_F > 1 ? (at).f : 0, \
                               T##_Y > 1 ? (at).y : 0, T##_X > 1 ? (at).x : 0))

// Defines `name(buffer, at)`, where `at` is a place of the output.
#define DEFINE_LOAD_BROADCAST(name, T)                                \
    DEFINE_LOAD_LANES(name##_lanes, T, (LANE_COUNT(T) > 1))           \
    static inline lanes_t name(const __global void *buffer, Place at) \
    {                                                                 \
        return name##_lanes(buffer, REPEATED_PLACE(T, at), 0);        \
    }
