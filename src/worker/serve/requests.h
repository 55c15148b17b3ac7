// The requests that a worker serves.
#pragma once

#include "worker/serve/session.h"

// When the handler fails, the answer has `error`, and `faulted` if the device is no more use.
Message requests_answer(Session *session, const Message *request);
