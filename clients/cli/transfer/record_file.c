#include "transfer/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error_fields.h"
#include "client/json.h"
#include "core/text_stream.h"
#include "output/report.h"

typedef struct place {
    uint64_t line, column;
} place;

/* Records that are evenly spaced, as all of an export's are. */
typedef struct run {
    uint64_t first_index, first_line, lines_apart;
} run;

struct wd_record_file {
    uint64_t size_bytes;
    wd_text_stream stream;
    const char *at, *end; /* what is left of the stream's piece */
    place next;
    enum { LINES, IN_ARRAY, AFTER_ARRAY } layout;
    wd_buffer text;
    uint64_t count;
    WD_VECTOR(run) runs;
};

wd_record_file *wd_record_file_open(const char *path, wd_error *error) {
    bool piped = strcmp(path, "-") == 0;
    int descriptor = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (descriptor < 0) {
        wd_fail(error, WD_LOCAL, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct stat facts;
    bool regular = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
    wd_record_file *file = WD_NEW(wd_record_file);
    *file = (wd_record_file){.stream.place.file = piped ? "standard input" : path,
                             .size_bytes = regular ? (uint64_t)facts.st_size : 0,
                             .stream.descriptor = descriptor,
                             .next = {1, 1}};
    return file;
}

void wd_record_file_close(wd_record_file *file) {
    if (file) {
        close(file->stream.descriptor);
        wd_text_stream_free(&file->stream);
        wd_buffer_free(&file->text);
        wd_vector_free(&file->runs);
        free(file);
    }
}

uint64_t wd_record_file_size_bytes(const wd_record_file *file) {
    return file->size_bytes;
}

uint64_t wd_record_file_read_bytes(const wd_record_file *file) {
    return file->stream.read_bytes;
}

static uint64_t line_in(const run *records, uint64_t index) {
    return records->first_line + (index - records->first_index) * records->lines_apart;
}

static void remember_line(wd_record_file *file, uint64_t line) {
    uint64_t index = file->count++;
    if (file->runs.count) {
        run *last = &file->runs.items[file->runs.count - 1];
        if (last->first_index + 1 == index) {
            last->lines_apart = line - last->first_line;
        }
        if (line_in(last, index) == line) {
            return;
        }
    }
    wd_vector_push(&file->runs, (run){index, line, 0});
}

static bool blame_line(const wd_record_file *file, uint64_t line, wd_error *error) {
    return wd_fail_from(error, error->code, error, "%s, line %" PRIu64 ": %s",
                        file->stream.place.file, line, error->message);
}

void wd_record_file_blame(const wd_record_file *file, uint64_t index, wd_error *error) {
    size_t after = file->runs.count;
    while (after && file->runs.items[after - 1].first_index > index) {
        after--;
    }
    blame_line(file,
               after ? line_in(&file->runs.items[after - 1], WD_MIN(index, file->count - 1)) : 1,
               error);
}

/* Afterwards something is left of the piece, unless the file has ended. */
static bool refill(wd_record_file *file, wd_error *error) {
    wd_bytes piece;
    if (file->at != file->end) {
        return true;
    }
    if (!wd_text_stream_read(&file->stream, &piece, error)) {
        return false;
    }
    file->at = piece.data;
    file->end = piece.size ? file->at + piece.size : file->at;
    return true;
}

static void advance(wd_record_file *file) {
    char letter = *file->at++;
    file->next.line += letter == '\n';
    file->next.column = letter == '\n' ? 1 : file->next.column + ((letter & 0xc0) != 0x80);
}

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

static bool refuse(const wd_record_file *file, const char *why, wd_error *error) {
    wd_fail(error, WD_LOCAL, "%s", why);
    return blame_line(file, file->next.line, error);
}

static const char *why_no_record(const wd_record_file *file) {
    return file->layout == AFTER_ARRAY ? "there is more after the array's closing ']'"
                                       : "expected a record such as {\"kind\": ...}; only the JSON "
                                         "Lines of 'worldctl export' can be imported";
}

/* Stops at a record's '{', or at the end. */
static bool find_record(wd_record_file *file, wd_error *error) {
    for (; refill(file, error); advance(file)) {
        if (file->at == file->end) {
            return file->layout != IN_ARRAY ||
                   refuse(file, "the file ends before the array's closing ']'", error);
        }
        char letter = *file->at;
        if (letter == '{' && file->layout != AFTER_ARRAY) {
            return true;
        }
        if (letter == '[' && file->layout == LINES && file->count == 0) {
            file->layout = IN_ARRAY;
        } else if (letter == ']' && file->layout == IN_ARRAY) {
            file->layout = AFTER_ARRAY;
        } else if (!is_blank(letter) && (letter != ',' || file->layout == AFTER_ARRAY)) {
            return refuse(file, why_no_record(file), error);
        }
    }
    return false;
}

typedef struct scan {
    size_t depth;
    char quote, last; /* `last` is the latest letter that is no blank */
    bool escaped, ended;
} scan;

/* A line that was cut short ends its record too, so that the fault is found there. */
static void scan_letter(scan *state, char letter, bool starts_line) {
    if (state->quote) {
        state->ended = letter == '\n';
        state->quote = letter == state->quote && !state->escaped ? 0 : state->quote;
        state->escaped = letter == '\\' && !state->escaped;
    } else if (letter == '"' || letter == '\'') {
        state->quote = letter;
    } else if (letter == '{' || letter == '[') {
        state->ended = state->depth++ && starts_line && !strchr("[,:", state->last);
    } else if (letter == '}' || letter == ']') {
        state->ended = --state->depth == 0;
    }
    state->last = is_blank(letter) ? state->last : letter;
}

static bool gather_record(wd_record_file *file, size_t most_bytes, wd_error *error) {
    uint64_t line = file->next.line;
    scan state = {0};
    for (file->text.size = 0; !state.ended && file->at != file->end;) {
        const char *start = file->at;
        for (; !state.ended && file->at != file->end; advance(file)) {
            scan_letter(&state, *file->at, file->next.column == 1);
        }
        wd_buffer_append(&file->text, start, (size_t)(file->at - start));
        if (file->text.size > most_bytes) {
            wd_fail(error, WD_TOO_LARGE, "the record is over %zu bytes", most_bytes);
            return blame_line(file, line, error);
        }
        if (!state.ended && !refill(file, error)) {
            return false;
        }
    }
    file->text.size -= state.ended && state.depth;
    return true;
}

bool wd_record_file_next(wd_record_file *file, size_t most_bytes, wd_data **record,
                         size_t *size_bytes, wd_error *error) {
    *record = NULL;
    if (!find_record(file, error)) {
        return false;
    }
    if (file->at == file->end) {
        return true;
    }
    place start = file->next;
    if (!gather_record(file, most_bytes, error)) {
        return false;
    }
    remember_line(file, start.line);
    *size_bytes = file->text.size;
    *record = wd_json_parse_part(wd_buffer_bytes(&file->text), start.line, start.column, error);
    if (*record) {
        return true;
    }
    error->code = WD_LOCAL;
    return wd_error_number(error, WD_ERROR_LINE)
               ? wd_fail_from(error, WD_LOCAL, error, "%s, %s", file->stream.place.file,
                              error->message)
               : blame_line(file, start.line, error);
}
