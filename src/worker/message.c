#include "worker/message.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 30 };

typedef struct {
    uint32_t body_length, bytes_length;
} Header;

typedef union {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(int))];
} Control;

Message message_new(void)
{
    return (Message){.body = cJSON_CreateObject(), .descriptor = -1};
}

Message message_request(const char *handler)
{
    Message request = message_new();
    json_add_string(request.body, "handler", handler);
    return request;
}

void message_free(Message *message)
{
    cJSON_Delete(message->body);
    text_free(&message->bytes);
    if (message->descriptor >= 0)
        close(message->descriptor);
    *message = (Message){.descriptor = -1};
}

// After a call that failed.
static bool may_retry(const MessageWaiter *waiter, short events)
{
    return errno == EINTR || (errno == EAGAIN && waiter && waiter->await(waiter->context, events));
}

// The descriptor, unless it is -1, travels with the first byte.
static bool send_all(int socket, const void *bytes, size_t length, int descriptor,
                     const MessageWaiter *waiter)
{
    for (size_t sent = 0; sent < length;) {
        struct iovec rest = {(char *)bytes + sent, length - sent};
        struct msghdr packet = {.msg_iov = &rest, .msg_iovlen = 1};
        Control control = {.bytes = {0}};
        if (descriptor >= 0 && sent == 0) {
            packet.msg_control = &control;
            packet.msg_controllen = sizeof control;
            control.aligned.cmsg_len = CMSG_LEN(sizeof descriptor);
            control.aligned.cmsg_level = SOL_SOCKET;
            control.aligned.cmsg_type = SCM_RIGHTS;
            memcpy(control.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
        }
        ssize_t count = sendmsg(socket, &packet, MSG_NOSIGNAL | (waiter ? MSG_DONTWAIT : 0));
        if (count < 0 && !may_retry(waiter, POLLOUT))
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool message_send_waiting(int socket, const Message *message, const MessageWaiter *waiter)
{
    SCOPED char *body = cJSON_PrintUnformatted(message->body);
    Header header = {(uint32_t)strlen(body), (uint32_t)message->bytes.length};
    return message->bytes.length <= MOST_BYTES &&
           send_all(socket, &header, sizeof header, message->descriptor, waiter) &&
           send_all(socket, body, header.body_length, -1, waiter) &&
           send_all(socket, message->bytes.data, header.bytes_length, -1, waiter);
}

// The text grows as bytes arrive, so a length that lies allocates nothing.
static bool receive_all(int socket, size_t length, Text *text, int *descriptor,
                        const MessageWaiter *waiter)
{
    while (text->length < length) {
        char block[1 << 16];
        size_t missing = length - text->length;
        struct iovec room = {block, missing < sizeof block ? missing : sizeof block};
        Control control;
        struct msghdr packet = {.msg_iov = &room, .msg_iovlen = 1};
        if (*descriptor < 0) {
            packet.msg_control = &control;
            packet.msg_controllen = sizeof control;
        }
        ssize_t count = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | (waiter ? MSG_DONTWAIT : 0));
        if (count < 0 && may_retry(waiter, POLLIN))
            continue;
        if (count <= 0)
            return false;
        if (CMSG_FIRSTHDR(&packet) && control.aligned.cmsg_type == SCM_RIGHTS)
            memcpy(descriptor, control.bytes + CMSG_LEN(0), sizeof *descriptor);
        text_append_bytes(text, block, (size_t)count);
    }
    return true;
}

bool message_receive_waiting(int socket, Message *message, const MessageWaiter *waiter)
{
    *message = (Message){.descriptor = -1};
    Header header = {0};
    SCOPED Text text = {0};
    bool ok = receive_all(socket, sizeof header, &text, &message->descriptor, waiter);
    if (ok)
        memcpy(&header, text.data, sizeof header);
    text_clear(&text);
    ok = ok && header.body_length <= MOST_BYTES && header.bytes_length <= MOST_BYTES &&
         receive_all(socket, header.body_length, &text, &message->descriptor, waiter) &&
         receive_all(socket, header.bytes_length, &message->bytes, &message->descriptor, waiter);
    message->body = ok ? cJSON_Parse(text_view(&text)) : NULL;
    if (cJSON_IsObject(message->body))
        return true;
    message_free(message);
    return false;
}

bool message_send(int socket, const Message *message)
{
    return message_send_waiting(socket, message, NULL);
}

bool message_receive(int socket, Message *message)
{
    return message_receive_waiting(socket, message, NULL);
}
