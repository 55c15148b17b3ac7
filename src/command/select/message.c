#include "command/select/message.h"

#include "base/file.h"
#include "command/workspace.h"
#include "context/pasted_message.h"
#include "context/rows.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "openvino/message_meaning.h"

static void add_tensor(const OvErrorMessage *message, const OvTensor *tensor, cJSON *row)
{
    int64_t lists[3][OV_MOST_RANK];
    for (int i = 0; i < tensor->rank; i++) {
        int place = openvino_tensor_place(tensor, i);
        lists[0][i] = tensor->size[place];
        lists[1][i] = tensor->before[place];
        lists[2][i] = tensor->after[place];
    }
    json_add_owned(row, "role", openvino_message_role(message, tensor));
    json_add_owned(row, "text", openvino_tensor_text(tensor));
    json_add_string(row, "type", tensor->type);
    json_add_string(row, "layout", tensor->layout);
    json_add_integers(row, "shape", lists[0], (size_t)tensor->rank);
    json_add_integers(row, "pad_before", lists[1], (size_t)tensor->rank);
    json_add_integers(row, "pad_after", lists[2], (size_t)tensor->rank);
}

static void add_report(const OvErrorMessage *message, const OvMessageMeaning *meaning, cJSON *data)
{
    cJSON *report = cJSON_AddObjectToObject(data, "report");
    json_add_string(report, "failure", message->key ? "no_kernel" : "no_layout");
    json_add_string(report, "node", message->node);
    json_add_string(report, "kind", meaning->kind);
    json_add_string(report, "operation", *message->operation ? message->operation : NULL);
    json_add_string(report, "key", message->key);
    cJSON *tensors = cJSON_AddArrayToObject(report, "tensors");
    vector_each (tensor, &message->tensors)
        add_tensor(message, tensor, json_append_object(tensors));
    cJSON *features = cJSON_AddArrayToObject(report, "features");
    vector_each (requirement, &meaning->requirements) {
        cJSON *row = json_append_object(features);
        json_add_string(row, "feature", requirement->name);
        json_add_string(row, "why", requirement->why);
    }
}

// Sets `*spec` if the message names a layer, and there is a device to judge kernels on.
static bool report(Context *context, const char *text, Outcome *outcome, char **spec, Error *error)
{
    OvErrorMessage message;
    bool ok = openvino_message_parse(text, &message, error);
    if (ok) {
        OvMessageMeaning meaning = openvino_message_meaning(&message);
        add_report(&message, &meaning, outcome->data);
        outcome_take_notes(outcome, &meaning.notes);
        if (meaning.has_layer && context_row_kind(context) == ROWS_LAYERS &&
            (context->requested_device || context_device(context, error))) {
            *spec = spec_format(&meaning.layer);
            outcome_note(outcome, "The candidates are the catalog's on this device, not those that "
                                  "the plugin tried.");
        } else {
            json_add_owned(outcome->data, "layer",
                           meaning.has_layer ? spec_format(&meaning.layer) : NULL);
            cJSON_AddArrayToObject(outcome->data, "candidates");
            cJSON_AddNullToObject(outcome->data, "chosen");
        }
        openvino_meaning_free(&meaning);
    }
    openvino_message_free(&message);
    return ok;
}

bool message_is_given(const Workspace *workspace, const Invocation *invocation)
{
    SCOPED char *words = strings_join(&invocation->arguments, 0, " ");
    return words_give_message(workspace->context, words);
}

bool message_explain(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     bool (*explain_layer)(Workspace *, const Invocation *, Outcome *, Error *),
                     Error *error)
{
    char *words = strings_join(&invocation->arguments, 0, " "), *spec = NULL;
    bool is_file = words_name_file(workspace->context, words);
    if (!is_file && !openvino_message_found(words)) {
        if (identity_key_is_bare(words))
            outcome_note(outcome, "The key names no kind, so it is taken for an fc, as in a cache. "
                                  "For another, end it with ';reorder', ';softmax' or the like.");
        free(words);
        return explain_layer(workspace, invocation, outcome, error);
    }
    char *text = is_file ? file_read_text(words, OV_MOST_MESSAGE_BYTES, error) : xstrdup(words);
    bool ok = text && (report(workspace->context, text, outcome, &spec, error) ||
                       (is_file && error_prefix(error, "%s", words)));
    if (spec) {
        Invocation of_layer = *invocation;
        of_layer.arguments = (Strings){&spec, 1};
        ok = explain_layer(workspace, &of_layer, outcome, error);
    }
    free(spec);
    free(text);
    free(words);
    return ok;
}
