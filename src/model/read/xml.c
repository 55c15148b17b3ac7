#include "model/read/xml.h"

#include "base/number.h"

#include <dlfcn.h>
#include <libxml/parser.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#define LIBRARY (LIBXML_VERSION < 21400 ? "libxml2.so.2" : "libxml2.so.16")

static void *library;

#define CALL(function) ((__typeof__(&(function)))dlsym(library, #function))

static void load_library(void)
{
    library = dlopen(LIBRARY, RTLD_NOW);
    if (library)
        CALL(xmlInitParser)();
}

static void describe_failure(Error *error)
{
    const xmlError *cause = CALL(xmlGetLastError)();
    const char *message = cause && cause->message ? cause->message : "no document";
    error_set(error, ERROR_INPUT, "line %d: it is truncated, or not XML: %.*s",
              cause ? cause->line : 1, (int)strcspn(message, "\n"), message);
}

xmlDoc *xml_parse(const Text *content, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!library) {
        error_set(error, ERROR_IO, "reading it needs %s: install libxml2", LIBRARY);
        return NULL;
    }
    int options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_BIG_LINES;
    int length = (int)min_i64((int64_t)content->length, INT_MAX);
    xmlDoc *document = CALL(xmlReadMemory)(content->data, length, NULL, NULL, options);
    if (!document)
        describe_failure(error);
    CALL(xmlResetLastError)();
    if (document && document->intSubset) {
        error_set(error, ERROR_INPUT,
                  "it has a DOCTYPE, which IR never does: entities are not loaded");
        xml_free(document);
        return NULL;
    }
    return document;
}

void xml_free(xmlDoc *document)
{
    CALL(xmlFreeDoc)(document);
}

static const xmlNode *find_element(const xmlNode *node, const char *name)
{
    while (node && (node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, name) != 0))
        node = node->next;
    return node;
}

const xmlNode *xml_child(const xmlNode *parent, const char *name)
{
    return find_element(parent ? parent->children : NULL, name);
}

const xmlNode *xml_root(const xmlDoc *document, const char *name)
{
    return find_element(document->children, name);
}

const xmlNode *xml_next_alike(const xmlNode *node)
{
    return find_element(node->next, (const char *)node->name);
}

const char *xml_text(const xmlNode *node)
{
    return node && node->type == XML_TEXT_NODE ? (const char *)node->content : "";
}

const char *xml_property(const xmlNode *node, const char *name)
{
    for (const xmlAttr *item = node ? node->properties : NULL; item; item = item->next)
        if (strcmp((const char *)item->name, name) == 0)
            return xml_text(item->children);
    return "";
}

long xml_line(const xmlNode *node)
{
    return CALL(xmlGetLineNo)(node);
}
