#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "methods/call.h"

enum { LONGEST_KEPT_BYTES = 4096, USUAL_LINES = 100, MOST_HELD_BYTES = 1 << 20 };

static void write_line(wd_engine *engine, wd_log_level level, wd_bytes text) {
    wd_log *log = &engine->log;
    if (log->lines.count < WD_KEPT_LINES) {
        wd_vector_push(&log->lines, (wd_log_line){0});
    }
    wd_log_line *line = &log->lines.items[log->line_count++ % WD_KEPT_LINES];
    line->tick = engine->moment.tick;
    line->level = level;
    line->text.size = 0;
    wd_buffer_append(&line->text, text.data, WD_MIN(text.size, LONGEST_KEPT_BYTES));
    for (size_t at = 0; at < line->text.size; at++) {
        at += wd_text_valid_bytes((wd_bytes){line->text.data + at, line->text.size - at});
        if (at < line->text.size) {
            line->text.data[at] = '?';
        }
    }
    if (engine->host.log) {
        engine->host.log(engine->host.context, level, engine->name, text);
    }
}

void wd_log_catch_up(wd_engine *engine) {
    wd_log *log = &engine->log;
    if (log->second == engine->now.monotonic_ns / WD_SECOND_NS) {
        return;
    }
    log->second = engine->now.monotonic_ns / WD_SECOND_NS;
    log->lines_this_second = 0;
    wd_map_free(&log->lines_by_payer);
    if (log->dropped) {
        char text[100];
        snprintf(text, sizeof text,
                 "%" PRIu64 " more lines were dropped (limit log_lines_per_second)", log->dropped);
        log->dropped = 0;
        write_line(engine, WD_LOG_WARN, wd_bytes_of(text));
    }
}

void wd_engine_log(wd_engine *engine, wd_log_level level, wd_bytes text) {
    if (engine->log.is_holding) {
        if (engine->log.held.size < MOST_HELD_BYTES) {
            wd_write_u32(&engine->log.held, level);
            wd_write_sized(&engine->log.held, text);
        }
        return;
    }
    wd_log_catch_up(engine);
    wd_log *log = &engine->log;
    wd_pool_use use =
        WD_POOL_USE(&engine->limits, log_lines_per_second, .used = log->lines_this_second + 1,
                    .held = &log->lines_by_payer,
                    .is_first = wd_pool_count(&log->lines_by_payer, engine->ledger.payer));
    if (use.used <= use.limit && wd_pool_admits(engine->ledger.payer, use, NULL)) {
        log->lines_this_second++;
        write_line(engine, level, text);
    } else {
        log->dropped++;
    }
}

void wd_log_printf(wd_engine *engine, wd_log_level level, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wd_engine_log(engine, level, wd_bytes_of(text));
}

void wd_log_hold(wd_engine *engine) {
    engine->log.is_holding = true;
}

void wd_log_release(wd_engine *engine, bool writes) {
    engine->log.is_holding = false;
    for (wd_reader in = wd_reader_of(wd_buffer_bytes(&engine->log.held)); writes && in.left;) {
        wd_log_level level = wd_read_u32(&in);
        wd_engine_log(engine, level, wd_read_sized(&in));
    }
    wd_buffer_free(&engine->log.held);
}

void wd_log_free(wd_log *log) {
    for (size_t i = 0; i < log->lines.count; i++) {
        wd_buffer_free(&log->lines.items[i].text);
    }
    wd_vector_free(&log->lines);
    wd_map_free(&log->lines_by_payer);
}

bool wd_method_logs(wd_call *call) {
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    const wd_log *log = &call->engine->log;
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
        wd_pack_uint(wd_key(call->out, "n"), n + 1);
        wd_pack_uint(wd_key(call->out, "tick"), line->tick);
        wd_pack_text(wd_key(call->out, "level"), levels[line->level]);
        wd_pack_str(wd_key(call->out, "text"), wd_buffer_bytes(&line->text));
    }
    return true;
}
