// Trial journals.
#include "targets.h"

void fuzz_journal(const Text *input)
{
    fuzz_save("journal", input);
    fuzz_run_script(
        "trials --journal journal; trials export -o /dev/null --journal journal --format csv;"
        "trials export -o /dev/null --journal journal --format t4");
}
