// The keys of the Layers view.
#include "layer/spec.h"
#include "ui/tui/views/candidates.h"
#include "ui/tui/views/layers.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/views/picks.h"

#include <fnmatch.h>
#include <string.h>

static bool append_layer(View *view, Text *text)
{
    return layers_view_selected(view) && append_word(text, layers_view_selected(view)->name);
}

// Without the kind, which can't be changed.
static bool append_fields(View *view, Text *text)
{
    SCOPED char *spec =
        layers_view_selected(view) ? spec_format(&layers_view_selected(view)->layer) : NULL;
    if (spec)
        text_append(text, strchr(spec, ' ') + 1);
    return layers_view_selected(view) != NULL;
}

static bool append_kernel(View *view, Text *text)
{
    const Verdict *verdict = candidates_selected((CandidatesView *)view);
    return verdict && append_word(text, verdict->kernel->name);
}

static bool append_usable(View *view, Text *text)
{
    return append_kernel(view, text) && candidates_selected((CandidatesView *)view)->usable;
}

// The pattern of that list that the selected kernel matches.
static bool append_pattern(View *view, const Strings *patterns, Text *text)
{
    const Verdict *verdict = candidates_selected((CandidatesView *)view);
    vector_each (pattern, patterns)
        if (verdict && fnmatch(*pattern, verdict->kernel->name, 0) == 0)
            return append_word(text, *pattern);
    return false;
}

static bool append_forced(View *view, Text *text)
{
    return append_pattern(view, &view->context->forced, text);
}

static bool append_denied(View *view, Text *text)
{
    return append_pattern(view, &view->context->denied, text);
}

static bool append_what_if(View *view, Text *text)
{
    const WhatIf *what_if = candidates_what_if((CandidatesView *)view);
    if (!what_if || !*what_if->layer_changes)
        return false;
    text_append(text, what_if->layer_changes);
    return true;
}

static bool keeps_maths(View *view)
{
    return !*candidates_what_if((CandidatesView *)view)->maths_changes;
}

static bool in_layers(View *view)
{
    return view->focus == LAYERS_PANE && layers_view_selected(view);
}

static void enter_candidates(View *view)
{
    view->focus = CANDIDATES_PANE;
}

static void show_entry(View *view)
{
    jump_to_entry(view->explorer, &((CandidatesView *)view)->selection);
}

const Placeholder layers_placeholders[] = {
    {"layer", append_layer, "there is no layer; press o to open some or a to add one"},
    {"fields", append_fields, ""},
    {"kernel", append_kernel, "no candidate is selected"},
    {"usable", append_usable, "select a usable candidate"},
    {"forced", append_forced, ""},
    {"denied", append_denied, ""},
    {"what_if", append_what_if,
     "select a rejected candidate that a change of the layer would help"},
    {"harmless", .missing = "", .holds = keeps_maths},
    {"in_layers", .missing = "select a layer in the first pane", .holds = in_layers},
    {0},
};

const Action layers_actions[] = {
    {"Enter", "candidates", "Go to the layer's candidates", "{in_layers}", .run = enter_candidates},
    {"y", "apply what-if", "Apply a what-if of layout or padding",
     "layer set {layer} {what_if}{harmless}"},
    {"y", "change the maths", "For any other what-if: ask first", "{layer}{what_if}",
     .run = reasons_confirm_what_if},
    {"r", "race", "Time every usable kernel on the layer, side by side", "race {layer}"},
    {"t", "tune", "Tune the layer", "tune {layer}"},
    {"T", "tune all", "Tune every layer", "tune all{in_layers}"},
    {"T", NULL, "Among the candidates: tune with this one only", "tune {layer} --kernel {usable}"},
    TIMES_ACTIONS,
    {"B", "time all", "Time every layer", "bench all"},
    {"a", "add", "Add a layer", "layer add ", .asks = true},
    {"e", "edit", "Edit the layer", "layer set {layer} {fields}", .asks = true},
    {"f", "unforce", "Stop forcing the kernel", "allow {forced}"},
    {"f", "force", "Force the kernel", "force {kernel}"},
    {"d", "allow", "Stop denying the kernel", "allow {denied}"},
    {"d", "deny", "Deny the kernel", "deny {kernel}"},
    {"b", "time", "Time the kernel on the layer", "bench {layer} --kernel {usable}"},
    {"c", "configs", "Browse its configurations", "{usable}", .run = kernel_browse_configs},
    {"s", "source", "Its source, JIT constants and build log",
     "kernel inspect {layer} --kernel {usable} --source"},
    {"s", "source", "Of a rejected one: its source alone", "{kernel}", .run = kernel_read_source},
    {"i", NULL, "Its key, constraints and tunables", "kernel show {kernel}"},
    {"E", "$EDITOR", "Edit its source, then reload it", "{kernel}", .run = kernel_edit_source},
    {"Enter", NULL, "On a candidate: every reason in full", "{kernel}", .run = reasons_open},
    {"Y", NULL, "Find layouts that get better kernels", .run = pick_better_kernels},
    {"A", NULL, "Race every layer", "race all"},
    {"R", NULL, "Run the whole model", "run"},
    {"X", NULL, "Check every layer of the model against the host reference", "run --check ",
     .asks = true},
    {"x", NULL, "Explain the layer in full", "explain {layer}"},
    {"C", NULL, "Go to the layer's cache entry", "{layer}", .run = show_entry},
    {"D Delete", NULL, "Remove the layer", "layer rm {layer}"},
    {"S", NULL, "Save the layers", "layer save ", .asks = true},
    {0},
};
