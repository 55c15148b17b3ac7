#include "model/read/xml.h"

#include <dlfcn.h>
#include <libxml/parser.h>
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

// The parser's first error is the cause; later ones follow from it.
typedef struct {
    Error *error;
    bool failed;
} FirstError;

// Its second parameter became const in 2.12.
static void note_error(void *context, const xmlError *cause)
{
    FirstError *first_error = context;
    if (first_error->failed || cause->level != XML_ERR_FATAL)
        return;
    const char *message = cause->message ? cause->message : "";
    first_error->failed = true;
    error_set(first_error->error, ERROR_INPUT, "line %d: it is truncated, or not XML: %.*s",
              cause->line, (int)strcspn(message, "\n"), message);
}

// Before any of its declarations is read.
static void refuse_doctype(void *context, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    xmlParserCtxt *parser = context;
    FirstError *first_error = parser->_private;
    first_error->failed = true;
    error_set(first_error->error, ERROR_INPUT,
              "it has a DOCTYPE, which IR never does: entities are not loaded");
    CALL(xmlStopParser)(parser);
}

xmlDoc *xml_parse(const Text *content, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!library) {
        error_set(error, ERROR_IO, "reading it needs %s: install libxml2", LIBRARY);
        return NULL;
    }
    error_set(error, ERROR_INPUT, "it is not XML");
    FirstError first_error = {error};
    xmlParserCtxt *parser = CALL(xmlNewParserCtxt)();
    parser->_private = &first_error;
    parser->sax->internalSubset = refuse_doctype;
    // Each thread has its own handler. Without one, some errors go to the terminal.
    CALL(xmlSetStructuredErrorFunc)(&first_error, (xmlStructuredErrorFunc)note_error);
    xmlDoc *document = CALL(xmlCtxtReadMemory)(parser, content->data, (int)content->length, NULL,
                                               NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    CALL(xmlSetStructuredErrorFunc)(NULL, NULL);
    CALL(xmlResetLastError)();
    CALL(xmlFreeParserCtxt)(parser);
    if (!first_error.failed)
        return document;
    xml_free(document);
    return NULL;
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
