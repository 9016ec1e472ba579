#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "state/state.h"

enum { LONGEST_KEPT_BYTES = 4096, MOST_HELD_BYTES = 1 << 20 };

static void write_line(wd_state *state, wd_log_level level, wd_bytes text) {
    wd_log *log = &state->log;
    if (log->lines.count < WD_KEPT_LINES) {
        wd_vector_push(&log->lines, (wd_log_line){0});
    }
    wd_log_line *line = &log->lines.items[log->line_count++ % WD_KEPT_LINES];
    line->tick = state->moment.tick;
    line->level = level;
    line->text.size = 0;
    wd_buffer_append(&line->text, text.data, WD_MIN(text.size, LONGEST_KEPT_BYTES));
    for (size_t at = 0; at < line->text.size; at++) {
        at += wd_text_valid_bytes((wd_bytes){line->text.data + at, line->text.size - at});
        if (at < line->text.size) {
            line->text.data[at] = '?';
        }
    }
    if (state->host.log) {
        state->host.log(state->host.context, level, state->name, text);
    }
}

void wd_log_catch_up(wd_state *state) {
    wd_log *log = &state->log;
    if (log->second == state->now.monotonic_ns / WD_SECOND_NS) {
        return;
    }
    log->second = state->now.monotonic_ns / WD_SECOND_NS;
    log->lines_this_second = 0;
    wd_map_free(&log->lines_by_payer);
    if (log->dropped) {
        char text[100];
        snprintf(text, sizeof text,
                 "%" PRIu64 " more lines were dropped (limit log_lines_per_second)", log->dropped);
        log->dropped = 0;
        write_line(state, WD_LOG_WARN, wd_bytes_of(text));
    }
}

void wd_log_write(wd_state *state, wd_log_level level, wd_bytes text) {
    if (state->log.is_holding) {
        if (state->log.held.size < MOST_HELD_BYTES) {
            wd_write_u32(&state->log.held, level);
            wd_write_sized(&state->log.held, text);
        }
        return;
    }
    wd_log_catch_up(state);
    wd_log *log = &state->log;
    wd_pool_use use =
        WD_POOL_USE(&state->limits, log_lines_per_second, .used = log->lines_this_second + 1,
                    .held = &log->lines_by_payer,
                    .is_first = wd_pool_count(&log->lines_by_payer, state->records.payer));
    if (use.used <= use.limit && wd_pool_admits(state->records.payer, use, NULL)) {
        log->lines_this_second++;
        write_line(state, level, text);
    } else {
        log->dropped++;
    }
}

void wd_log_printf(wd_state *state, wd_log_level level, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wd_log_write(state, level, wd_bytes_of(text));
}

void wd_log_hold(wd_state *state) {
    state->log.is_holding = true;
}

void wd_log_release(wd_state *state, bool writes) {
    state->log.is_holding = false;
    for (wd_reader in = wd_reader_of(wd_buffer_bytes(&state->log.held)); writes && in.left;) {
        wd_log_level level = wd_read_u32(&in);
        wd_log_write(state, level, wd_read_sized(&in));
    }
    wd_buffer_free(&state->log.held);
}

void wd_log_free(wd_log *log) {
    for (size_t i = 0; i < log->lines.count; i++) {
        wd_buffer_free(&log->lines.items[i].text);
    }
    wd_vector_free(&log->lines);
    wd_map_free(&log->lines_by_payer);
}
