// What a worker and its parent send each other over a stream socket.
#pragma once

#include "base/json.h"

typedef struct {
    cJSON *body;    // an object
    Text bytes;     // a buffer's content
    int descriptor; // an open file that travels with it, or -1; the message owns it
} Message;

// How a request to a worker ended.
typedef enum {
    CALL_ANSWERED,
    CALL_CRASHED,
    CALL_KILLED, // by a person or for want of memory, or it died and the cause is unknown
    CALL_TIMED_OUT,
    CALL_FAILED, // ERROR_INTERRUPTED, or ERROR_DEVICE when a new process can't open the device
} CallStatus;

// With an empty body.
Message message_new(void);
// For the worker's handler of that name: see worker/serve/dispatch.c.
Message message_request(const char *handler);
void message_free(Message *message);

// Called whenever the socket isn't ready for poll's `events`. It waits, or returns false to give
// up.
typedef struct {
    bool (*await)(void *context, short events);
    void *context;
} MessageWaiter;

bool message_send_waiting(int socket, const Message *message, const MessageWaiter *waiter);
bool message_receive_waiting(int socket, Message *message, const MessageWaiter *waiter);
// Both block, and return false when the other end is gone or what it sent is not a message.
bool message_send(int socket, const Message *message);
bool message_receive(int socket, Message *message);
