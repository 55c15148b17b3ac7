// What passes between the program and its workers.
#include "targets.h"

#include "exec/message.h"
#include "exec/wire.h"

#include <assert.h>
#include <sys/socket.h>
#include <unistd.h>

void fuzz_message(const Text *input)
{
    int ends[2];
    int status = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    assert(status == 0);
    send(ends[1], text_view(input), input->length, MSG_DONTWAIT);
    close(ends[1]);
    Message message;
    if (message_receive(ends[0], &message)) {
        Plan plan;
        Error error;
        wire_to_plan(message.body, &plan, &error);
        plan_free(&plan);
        message_free(&message);
    }
    close(ends[0]);
}
