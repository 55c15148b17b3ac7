// What travels between a worker and its parent.
#include "../support.h"

#include "base/random.h"
#include "exec/message.h"
#include "exec/wire.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static const char plan_text[] =
    "{\"kernel\":\"k\",\"program\":\"text\",\"options\":\"-w\",\"weights_layout\":2,"
    "\"scratch_bytes\":[8589934592,0],\"tolerance\":0.001,\"launches\":[{\"entry\":\"main\","
    "\"prepares\":true,\"arguments\":[0,8,12],\"global\":[64,3],\"local\":[0,0]}]}";

static void send_sample(int socket)
{
    Message sent = message_request("build");
    text_append_bytes(&sent.bytes, "a\0b", 3);
    sent.descriptor = memfd_create("sample", 0);
    ck_assert_int_eq(write(sent.descriptor, "file", 4), 4);
    ck_assert(message_send(socket, &sent));
    message_free(&sent);
}

START_TEST(a_message_arrives_with_its_bytes_and_file)
{
    int sockets[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    send_sample(sockets[0]);
    close(sockets[0]);
    Message got;
    ck_assert(message_receive(sockets[1], &got));
    ck_assert_str_eq(json_string(got.body, "handler"), "build");
    ck_assert_uint_eq(got.bytes.length, 3);
    ck_assert_mem_eq(got.bytes.data, "a\0b", 3);
    char content[5] = {0};
    ck_assert_int_eq(pread(got.descriptor, content, 4, 0), 4);
    ck_assert_str_eq(content, "file");
    // With the other end gone, sending fails without a SIGPIPE.
    ck_assert(!message_send(sockets[1], &got));
    message_free(&got);
    ck_assert(!message_receive(sockets[1], &got));
}

static bool is_received(const char *bytes, size_t length)
{
    int sockets[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    ck_assert_int_eq(write(sockets[0], bytes, length), (ssize_t)length);
    close(sockets[0]);
    Message got;
    bool received = message_receive(sockets[1], &got);
    message_free(&got);
    close(sockets[1]);
    return received;
}

START_TEST(a_torn_or_garbled_message_is_refused)
{
    int sockets[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    send_sample(sockets[0]);
    close(sockets[0]);
    char bytes[256];
    size_t length = 0;
    for (ssize_t count; (count = read(sockets[1], bytes + length, sizeof bytes - length)) > 0;)
        length += (size_t)count;
    for (size_t cut = 0; cut <= length; cut++)
        ck_assert(is_received(bytes, cut) == (cut == length));
    Random random = {1};
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_next(&random);
        ck_assert(!is_received(bytes, sizeof bytes));
    }
}

START_TEST(a_plan_travels_unchanged)
{
    Error error;
    Plan plan;
    cJSON *sent = cJSON_Parse(plan_text);
    assert_ok(wire_to_plan(sent, &plan, &error), error);
    cJSON *back = wire_from_plan(&plan);
    ck_assert(cJSON_Compare(sent, back, true));
    plan_free(&plan);
    cJSON_Delete(back);

    cJSON_SetNumberValue(json_get(json_get(sent, "launches")->child, "arguments")->child,
                         BUFFER_COUNT);
    ck_assert(!wire_to_plan(sent, &plan, &error));
    plan_free(&plan);
    cJSON_Delete(sent);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_message_arrives_with_its_bytes_and_file);
    tcase_add_test(tests, a_torn_or_garbled_message_is_refused);
    tcase_add_test(tests, a_plan_travels_unchanged);
}
