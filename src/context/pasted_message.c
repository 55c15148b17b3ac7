#include "context/pasted_message.h"

#include "base/file.h"
#include "context/rows.h"
#include "openvino/error_message.h"

bool words_name_file(const Context *context, const char *words)
{
    Error unused;
    return file_exists(words) && !context_find_layer(context, words, &(Layer){0}, NULL, &unused) &&
           !rows_find(context_row_names(context), words, &(size_t){0}, &unused);
}

bool words_give_message(const Context *context, const char *words)
{
    // OpenVINO's rows have no names until the model is compiled, so the file's content decides.
    if (!words_name_file(context, words) || file_is_stream(words))
        return file_is_stream(words) || openvino_message_found(words);
    SCOPED char *text = file_read_text(words, OV_MOST_MESSAGE_BYTES, &(Error){0});
    return text && openvino_message_found(text);
}
