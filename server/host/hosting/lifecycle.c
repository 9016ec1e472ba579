#include "hosting/lifecycle.h"

#include "base/buffer.h"

typedef struct transition {
    wd_hosted_event event;
    wd_hosted_states from; /* any of these */
    wd_hosted_states to;   /* zero if the event is legal and changes nothing */
    wd_milestone milestone;
} transition;

#define S(state) WD_HOSTED_##state

/* clang-format off */
static const transition transitions[] = {
    {WD_ON_LOAD,            S(LOADING) | S(RETIRING) | S(RESTING), S(LOADING),        0},
    {WD_ON_LOAD_FAILED,     S(LOADING),                            S(RESTING),        0},
    {WD_ON_ENGINE_STARTED,  S(LOADING),                            S(RUNNING),        0},
    {WD_ON_RETIRE,          S(RUNNING),                            S(RETIRING),       0},
    {WD_ON_ENGINE_REPLACED, S(RETIRING),                           S(RUNNING),        0},
    {WD_ON_END,             S(LOADING) | S(RETIRING) | S(RESTING), S(ENDED),          WD_ENDED},

    {WD_ON_ENGINE_STARTED,  S(AWAITED),                            S(PAUSED),         WD_LOADED},
    {WD_ON_WILL_RETRY,      S(AWAITED) | S(PAUSED),                S(PAUSED_SKIPPED), WD_SETTLED},
    {WD_ON_WILL_RETRY,      S(OPENING),                            S(SKIPPED),        WD_SETTLED},
    {WD_ON_WILL_RETRY,      S(ANY_SKIPPED) | S(SAVED),             0,                 0},
    {WD_ON_PROCEED,         S(PAUSED),                             S(OPENING),        0},
    {WD_ON_PROCEED,         S(PAUSED_SKIPPED),                     S(SKIPPED),        0},
    {WD_ON_PROCEED,         S(OPENING) | S(SKIPPED) | S(SAVED),    0,                 0},
    {WD_ON_PROCEED,         S(ENDED),                              0,                 0},
    {WD_ON_COMMITTED,       S(OPENING),                            S(SAVED),          WD_SETTLED},
    {WD_ON_COMMITTED,       S(SKIPPED) | S(SAVED),                 S(SAVED),          0},

    {WD_ON_LEAVE,           S(STAYING),                            S(LEAVING),        0},
    {WD_ON_LEAVE,           S(LEAVING) | S(STOPPING),              0,                 0},
    {WD_ON_STOP,            S(STAYING) | S(LEAVING),               S(STOPPING),       0},

    {WD_ON_DROP,            S(KEPT),                               S(TO_ERASE),       0},
    {WD_ON_ERASE,           S(TO_ERASE),                           S(ERASING),        0},
    {WD_ON_ERASE_FAILED,    S(TO_ERASE) | S(ERASING),              S(KEPT),           WD_ERASED},
    {WD_ON_ERASED,          S(ERASING),                            S(ERASED),         WD_ERASED},
    {WD_ON_DISMISS,         S(ERASED),                             S(DISMISSED),      0},
};
/* clang-format on */

wd_hosted_states wd_lifecycle_begin(bool is_awaited) {
    return S(LOADING) | (is_awaited ? S(AWAITED) : S(OPENING)) | S(STAYING) | S(KEPT);
}

wd_milestone wd_lifecycle_apply(wd_hosted_states *states, wd_hosted_event event) {
    wd_hosted_states before = *states;
    wd_milestone reached = WD_NO_MILESTONE;
    bool is_legal = false;
    for (const transition *row = transitions; row < transitions + WD_COUNT(transitions); row++) {
        if (row->event == event && (before & row->from)) {
            is_legal = true;
            *states = row->to ? (*states & ~row->from) | row->to : *states;
            reached = row->milestone ? row->milestone : reached;
        }
    }
    WD_CHECK(is_legal);
    return reached;
}
