/* logs. */
#include "methods/call.h"

enum { USUAL_LINES = 100 };

bool wd_method_logs(wd_call *call) {
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    const wd_log *log = &call->state->log;
    uint64_t limit = USUAL_LINES, after = 0;
    if (!wd_call_uint(call, wd_call_option(call, "limit"), "limit", &limit) ||
        !wd_call_uint(call, wd_call_option(call, "after"), "after", &after)) {
        return false;
    }
    /* The newest lines, unless the caller is following on from one. */
    uint64_t first = WD_MIN(WD_MAX(after, log->line_count - log->lines.count), log->line_count);
    uint64_t count = WD_MIN(log->line_count - first, limit);
    first = wd_call_option(call, "after") ? first : log->line_count - count;
    wd_pack_array(call->out, count);
    for (uint64_t n = first; n < first + count; n++) {
        const wd_log_line *line = &log->lines.items[n % WD_KEPT_LINES];
        wd_pack_map(call->out, 4);
        wd_pack_uint(wd_pack_key(call->out, "n"), n + 1);
        wd_pack_uint(wd_pack_key(call->out, "tick"), line->tick);
        wd_pack_text(wd_pack_key(call->out, "level"), levels[line->level]);
        wd_pack_str(wd_pack_key(call->out, "text"), wd_buffer_bytes(&line->text));
    }
    return true;
}
