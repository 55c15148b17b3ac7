// XML, through libxml2. The library is loaded only when a file needs it: it brings the system's C++
// runtime along, which in a worker would shut out a driver that ships a newer one.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <libxml/tree.h>

// The content must be under 2 GiB. Loads no entity and nothing from the network, and refuses a
// DOCTYPE.
xmlDoc *xml_parse(const Text *content, Error *error);
void xml_free(xmlDoc *document);

// The first child element of that name, or NULL. `parent` may be NULL.
const xmlNode *xml_child(const xmlNode *parent, const char *name);
const xmlNode *xml_root(const xmlDoc *document, const char *name);
// The next element of the same name, or NULL.
const xmlNode *xml_next_alike(const xmlNode *node);
// Declares `child` as each child element of that name in turn.
#define xml_each(child, parent, name) \
    for (const xmlNode *(child) = xml_child(parent, name); (child); (child) = xml_next_alike(child))
// Both give "" when there is none. `node` may be NULL.
const char *xml_text(const xmlNode *node);
const char *xml_property(const xmlNode *node, const char *name);
long xml_line(const xmlNode *node);
