#include "fuzz.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "packed.h"
#include "random.h"

static const char *folder = FUZZ_FOLDER;
static char temporary_folder[PATH_MAX / 2];

void fuzz_use_folder(const char *path) {
    folder = path;
}

const fuzz_inputs *fuzz_seeds(const fuzz_target *target) {
    static fuzz_inputs seeds;
    if (!seeds.count) {
        target->make_seeds(&seeds);
        char pattern[PATH_MAX];
        (void)snprintf(pattern, sizeof pattern, "%s/findings/%s/*", folder, target->name);
        glob_t found = {0};
        glob(pattern, 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            wd_vector_push(&seeds, fuzz_read_file(found.gl_pathv[i]));
        }
        globfree(&found);
    }
    return &seeds;
}

const char *fuzz_path(const char *name) {
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_temporary_folder(void) {
    nftw(temporary_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_temporary_path(const char *name) {
    static char path[PATH_MAX];
    if (!*temporary_folder) {
        const char *parent = getenv("TMPDIR");
        (void)snprintf(temporary_folder, sizeof temporary_folder, "%s/worldd-fuzz-XXXXXX",
                       parent ? parent : "/tmp");
        WD_CHECK(mkdtemp(temporary_folder) && atexit(remove_temporary_folder) == 0);
    }
    (void)snprintf(path, sizeof path, "%s/%s", temporary_folder, name);
    return path;
}

wd_buffer fuzz_read_file(const char *path) {
    enum { PIECE_BYTES = 4096 };
    wd_buffer content = {0};
    FILE *file = fopen(path, "rb");
    WD_CHECK(file);
    while (!feof(file) && !ferror(file)) {
        content.size += fread(wd_buffer_reserve(&content, PIECE_BYTES), 1, PIECE_BYTES, file);
    }
    WD_CHECK(!ferror(file) && fclose(file) == 0);
    return content;
}

void fuzz_write_file(const char *path, wd_bytes content) {
    FILE *file = fopen(path, "wb");
    WD_CHECK(file && (!content.size || fwrite(content.data, content.size, 1, file) == 1));
    WD_CHECK(fclose(file) == 0);
}

static void add_text_line(wd_buffer *seed, const char *line) {
    for (const char *at = line; *at; at++) {
        char byte = *at;
        if (byte == '\\' && at[1] == 'x') {
            byte = (char)strtoul((char[]){at[2], at[3], 0}, NULL, 16);
            at += 3;
        } else if (byte == '\\' && at[1] == 'r') {
            byte = '\r';
            at++;
        }
        wd_buffer_append(seed, &byte, 1);
    }
    wd_buffer_append(seed, "\n", 1);
}

static void add_paragraphs(fuzz_inputs *seeds, const char *name, bool as_text) {
    char file[64];
    (void)snprintf(file, sizeof file, "seeds/%s.txt", name);
    wd_buffer text = fuzz_read_file(fuzz_path(file)), seed = {0};
    wd_buffer_append(&text, "", 1);
    char *rest = (char *)text.data;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line) {
            (as_text ? add_text_line : packed_from_json)(&seed, line);
        } else if (seed.size) {
            fuzz_inputs_add(seeds, (wd_bytes){seed.data, seed.size - as_text});
            seed.size = 0;
        }
    }
    wd_buffer_free(&text);
    wd_buffer_free(&seed);
}

void fuzz_add_text_seeds(fuzz_inputs *seeds, const char *name) {
    add_paragraphs(seeds, name, true);
}

void fuzz_add_value_seeds(fuzz_inputs *seeds, const char *name) {
    add_paragraphs(seeds, name, false);
}

void fuzz_inputs_add(fuzz_inputs *inputs, wd_bytes bytes) {
    wd_buffer copy = {0};
    wd_buffer_append(&copy, bytes.data, bytes.size);
    wd_vector_push(inputs, copy);
}

void fuzz_inputs_free(fuzz_inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        wd_buffer_free(&inputs->items[i]);
    }
    wd_vector_free(inputs);
}

static wd_bytes take(wd_bytes *input, size_t most_bytes) {
    wd_bytes taken = {input->data, WD_MIN(input->size, most_bytes)};
    if (taken.size) {
        *input = (wd_bytes){(const char *)input->data + taken.size, input->size - taken.size};
    }
    return taken;
}

uint8_t fuzz_take_mode(wd_bytes *input) {
    return input->size ? *(const uint8_t *)take(input, 1).data : 0;
}

wd_bytes fuzz_take_piece(wd_bytes *input, uint64_t *random) {
    return take(input, 1 + random_below(random, 9));
}

bool fuzz_contains(wd_bytes bytes, const char *text) {
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

void fuzz_require(bool ok, const wd_error *error) {
    if (!ok) {
        wd_abort(__FILE__, __LINE__, error->message);
    }
}
