#include "support.h"

#include "worker/worker.h"

#include <errno.h>

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], WORKER_OPTION) == 0)
        return worker_main(argc, argv);
    scratch_create();
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    add_tests(tests);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    scratch_remove();
    return failed != 0;
}
