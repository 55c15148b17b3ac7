#include "ui/tui/views/view.h"

#include "ui/tui/explorer.h"

#include <string.h>

View *view_new(const ViewType *type, Explorer *explorer)
{
    View *view = xcalloc(1, type->size);
    *view = (View){
        .type = type,
        .explorer = explorer,
        .workspace = explorer->workspace,
        .context = explorer->workspace->context,
        .revision = explorer->workspace->context->revision - 1,
        .descriptor = -1,
    };
    for (size_t i = 0; i < COUNT_OF(type->lists) && type->lists[i]; i++)
        view->lists[view->list_count++] =
            (List){.type = type->lists[i], .owner = view, .wanted = NO_ROW};
    return view;
}

void view_free(View *view)
{
    if (view->type->release)
        view->type->release(view);
    for (size_t i = 0; i < COUNT_OF(view->lists); i++)
        list_free(&view->lists[i]);
    free(view);
}

bool view_update(View *view)
{
    bool more = view->type->update && view->type->update(view);
    for (size_t i = 0; i < view->list_count; i++) {
        size_t selected = list_selected(&view->lists[i]);
        more |= list_work(&view->lists[i]);
        more |= list_selected(&view->lists[i]) != selected;
    }
    return more;
}

bool view_is_behind(View *view)
{
    bool behind = view->revision != view->context->revision;
    view->revision = view->context->revision;
    return behind;
}

List *view_focused_list(View *view)
{
    return &view->lists[view->focus];
}

void view_draw_list(View *view, size_t list, Rect pane, const char *title, const char *advice)
{
    list_draw(&view->lists[list], pane, title, view->focus == list, advice);
}

static const Placeholder *find_placeholder(const View *view, const char *name, size_t length)
{
    const Placeholder *placeholder = view->type->placeholders;
    while (strncmp(placeholder->name, name, length) != 0 || placeholder->name[length])
        placeholder++;
    return placeholder;
}

char *view_expand(View *view, const Action *action, const char **missing)
{
    Text line = {0};
    const char *rest = action->command ? action->command : "";
    for (const char *brace; (brace = strchr(rest, '{')); rest = strchr(brace, '}') + 1) {
        const Placeholder *placeholder = find_placeholder(view, brace + 1, strcspn(brace + 1, "}"));
        text_append_bytes(&line, rest, (size_t)(brace - rest));
        if (placeholder->holds ? !placeholder->holds(view) : !placeholder->append(view, &line)) {
            *missing = placeholder->missing;
            text_free(&line);
            return NULL;
        }
    }
    text_append(&line, rest);
    return text_take(&line);
}

bool append_word(Text *text, const char *word)
{
    if (!word)
        return false;
    SCOPED char *quoted = words_quote(word);
    text_append(text, quoted);
    return true;
}

bool result_is(const Result *result, const char *command)
{
    return result->data && result->command && strcmp(result->command->name, command) == 0;
}
