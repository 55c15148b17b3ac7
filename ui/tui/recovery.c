#include "ui/tui/recovery.h"

#include "context/recovery.h"

void explorer_offer_recovery(Explorer *explorer)
{
    static const Answer for_session[] = {
        {"r", "recover", "recover"},
        {"d", "discard", "recover --discard"},
        {0},
    };
    static const Answer for_cache[] = {
        {"r", "recover", "cache recover"},
        {"d", "discard", "cache recover --discard"},
        {0},
    };
    char *offer;
    if ((offer = recovery_offer(explorer->workspace->context, RECOVERY_SESSION)))
        explorer_ask(explorer, "Recover unsaved work?", offer, for_session);
    if ((offer = recovery_offer(explorer->workspace->context, RECOVERY_CACHE)))
        explorer_ask(explorer, "Recover unsaved edits?", offer, for_cache);
}
