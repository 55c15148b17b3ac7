// What other programs printed: clinfo, OpenVINO's error messages and benchmark_app.
#include "targets.h"

#include "device/device.h"
#include "openvino/counters.h"
#include "openvino/message_meaning.h"
#include "ui/typed_line.h"

#include <assert.h>
#include <string.h>

// What it reads can be saved as a profile, and opened again.
void fuzz_clinfo(const Text *input)
{
    Error error;
    Device *device = device_parse_profile(text_view(input), "clinfo.txt", &error);
    if (!device)
        return;
    char *saved = json_finish(device_to_json(device));
    Device *again = device_parse_profile(saved, "saved.json", &error);
    assert(again && again->compute_units == device->compute_units &&
           again->capabilities == device->capabilities);
    device_free(again);
    device_free(device);
    free(saved);
}

void fuzz_openvino_message(const Text *input)
{
    Error error;
    OvErrorMessage message;
    if (openvino_message_parse(text_view(input), &message, &error)) {
        assert(message.tensors.count > 0 && openvino_message_found(text_view(input)));
        OvMessageMeaning meaning = openvino_message_meaning(&message);
        assert(!meaning.has_layer || message.key);
        vector_each (tensor, &message.tensors)
            free(openvino_tensor_text(tensor));
        openvino_meaning_free(&meaning);
    }
    openvino_message_free(&message);
    Statements statements = {0};
    typed_line_split(text_view(input), &statements);
    statements_free(&statements);
}

// Names are unique, so each layer matches itself.
void fuzz_counters(const Text *input)
{
    Error error;
    OvCounters counters;
    if (openvino_counters_parse(text_view(input), &counters, &error)) {
        long *matches = openvino_counters_match(&counters, &counters);
        for (size_t i = 0; i < counters.layers.count; i++)
            assert(matches[i] == (long)i && counters.layers.items[i].time_us >= 0);
        free(matches);
    }
    openvino_counters_free(&counters);
}
