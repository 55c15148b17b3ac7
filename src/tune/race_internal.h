// What the files of a race share.
#pragma once

#include "tune/race.h"
#include "tune/run/item.h"

enum { RACE_ROUNDS = 3 };

typedef struct {
    TuneConfig config;
    TrialResult result; // the latest
    double times_us[RACE_ROUNDS], spreads_us[RACE_ROUNDS];
    size_t rounds;
} Contender;

typedef struct {
    TuneItem *item;
    VECTOR(Contender) contenders;
} RaceItem;

// race_contenders.c
void race_add_contenders(const Race *race, RaceItem *raced);
// Once they are timed: adds the item's rows, and hands over its lines.
void race_add_rows(Race *race, RaceItem *raced, Task *task);
