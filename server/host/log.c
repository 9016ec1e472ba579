#include "log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "clock.h"

/* There is one standard error, so there is one format. */
static bool uses_json;

void wd_log_use_json(void) {
    uses_json = true;
}

/* The length of a control character at the front: C0, DEL or C1, a line or paragraph separator, or
 * one that overrides the direction of text. Zero for any other. */
static size_t control_bytes(const uint8_t *at) {
    if (at[0] < 0x20 || at[0] == 0x7f) {
        return 1;
    }
    if (at[0] == 0xc2 && at[1] < 0xa0) {
        return 2;
    }
    bool reorders = at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                                      (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
    return reorders ? 3 : 0;
}

static void add_escape(wd_buffer *line, uint8_t byte) {
    switch (byte) {
    case '\n': wd_buffer_printf(line, "\\n"); break;
    case '\r': wd_buffer_printf(line, "\\r"); break;
    case '\t': wd_buffer_printf(line, "\\t"); break;
    default: wd_buffer_printf(line, "\\x%02x", byte);
    }
}

static void add_escaped(wd_buffer *line, wd_bytes text) {
    const uint8_t *bytes = text.data;
    for (size_t at = 0, valid_end = 0, escaped_end = 0; at < text.size; at++) {
        if (at >= valid_end) {
            valid_end = at + wd_text_valid_bytes((wd_bytes){bytes + at, text.size - at});
        }
        if (at >= escaped_end) {
            escaped_end = at + (at < valid_end ? control_bytes(bytes + at) : 1);
        }
        if (at < escaped_end) {
            add_escape(line, bytes[at]);
        } else {
            wd_buffer_append(line, bytes + at, 1);
        }
    }
}

static uint32_t code_point(const uint8_t *at, size_t size_bytes) {
    uint32_t point = size_bytes == 1 ? at[0] : at[0] & (0x7f >> size_bytes);
    for (size_t i = 1; i < size_bytes; i++) {
        point = point << 6 | (at[i] & 0x3f);
    }
    return point;
}

/* JSON needs fewer escapes than these, but the line may well be read on a terminal. */
static void add_json_string(wd_buffer *line, wd_bytes text) {
    const uint8_t *bytes = text.data;
    wd_buffer_printf(line, "\"");
    for (size_t at = 0, valid_end = 0; at < text.size;) {
        if (at >= valid_end) {
            valid_end = at + wd_text_valid_bytes((wd_bytes){bytes + at, text.size - at});
        }
        size_t control = at < valid_end ? control_bytes(bytes + at) : 0;
        if (control || at == valid_end) {
            wd_buffer_printf(line, "\\u%04x", control ? code_point(bytes + at, control) : 0xfffd);
        } else {
            wd_buffer_append(line, "\\", bytes[at] == '"' || bytes[at] == '\\');
            wd_buffer_append(line, bytes + at, 1);
        }
        at += WD_MAX(control, 1);
    }
    wd_buffer_printf(line, "\"");
}

static void finish_line(wd_buffer *line) {
    wd_buffer_append(line, "\n", 1);
    (void)fwrite(line->data, 1, line->size, stderr);
    wd_buffer_free(line);
}

void wd_log_text(wd_log_level level, const char *world, wd_bytes text) {
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    struct timespec now;
    struct tm parts;
    char stamp[32] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    wd_buffer line = {0};
    long milliseconds = now.tv_nsec / 1000000;
    if (uses_json) {
        wd_buffer_printf(&line, "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",", stamp, milliseconds,
                         levels[level]);
        if (world) {
            wd_buffer_printf(&line, "\"world\":");
            add_json_string(&line, wd_bytes_of(world));
            wd_buffer_printf(&line, ",");
        }
        wd_buffer_printf(&line, "\"message\":");
        add_json_string(&line, text);
        wd_buffer_printf(&line, "}");
    } else {
        wd_buffer_printf(&line, "%s.%03ldZ %s %s: ", stamp, milliseconds, levels[level],
                         world ? world : "worldd");
        add_escaped(&line, text);
    }
    finish_line(&line);
}

void wd_log(wd_log_level level, const char *world, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wd_log_text(level, world, wd_bytes_of(text));
}

bool wd_log_is_due(uint64_t *next_ns) {
    uint64_t now_ns = wd_clock_monotonic_ns();
    if (now_ns < *next_ns) {
        return false;
    }
    *next_ns = now_ns + WD_SECOND_NS;
    return true;
}

void wd_log_fatal(const char *text) {
    if (uses_json) {
        wd_log_text(WD_LOG_ERROR, NULL, wd_bytes_of(text));
        return;
    }
    wd_buffer line = {0};
    wd_buffer_printf(&line, "worldd: ");
    add_escaped(&line, wd_bytes_of(text));
    finish_line(&line);
}
