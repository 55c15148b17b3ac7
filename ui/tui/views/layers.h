// What the Layers view's drawing and its actions share.
#pragma once

#include "layer/list.h"
#include "ui/tui/views/view.h"

enum { LAYERS_PANE, CANDIDATES_PANE };

extern const Action layers_actions[];
extern const Placeholder layers_placeholders[];

// NULL when there is none.
const NamedLayer *layers_view_selected(const View *view);
// If the command opened layers or rows: restarts the view, of either type, and goes to it.
void layers_show_opened(View *view, const Result *result);
LayersPanes layers_view_panes(View *view, Rect area);
