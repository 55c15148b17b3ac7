// The whole screen: the tabs, the views, the status line, the key bar and any question.
#pragma once

#include "ui/tui/explorer.h"

// Lays out and draws the next picture, without showing it.
void screen_compose(Explorer *explorer);
void screen_show(Explorer *explorer);
