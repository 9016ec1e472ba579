/* worldctl new: writes a small game. It never replaces a file, and after a failure leaves none. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "output/report.h"
#include "verbs/template.h"

/* What has been made so far, oldest first. */
typedef WD_VECTOR(char *) paths;

static bool fail_on(const char *path, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "cannot write %s: %s", path, strerror(errno));
}

static bool make_parents(char *path, paths *made, wd_error *error) {
    bool ok = true;
    for (char *slash = strchr(path + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, ACCESSPERMS) == 0) {
            wd_vector_push(made, wd_strdup(path));
        } else if (errno != EEXIST) {
            ok = fail_on(path, error);
        }
        *slash = '/';
    }
    return ok;
}

static bool write_file(const char *path, wd_bytes text, paths *made, wd_error *error) {
    FILE *file = fopen(path, "wbx");
    if (!file) {
        return errno == EEXIST ? wd_fail(error, WD_CONFLICT, "%s is already there", path)
                               : fail_on(path, error);
    }
    wd_vector_push(made, wd_strdup(path));
    bool written = fwrite(text.data, 1, text.size, file) == text.size;
    return (fclose(file) == 0 && written) || fail_on(path, error);
}

static bool write_game(const char *folder, wd_error *error) {
    paths made = {0};
    wd_buffer path = {0};
    bool ok = true;
    for (const wd_embedded *file = wd_template_files; ok && file->name; file++) {
        path.size = 0;
        wd_buffer_printf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                         file->name);
        ok = make_parents((char *)path.data, &made, error) &&
             write_file((char *)path.data, file->text, &made, error);
    }
    for (size_t i = made.count; i--;) {
        if (!ok) {
            (void)remove(made.items[i]);
        }
        free(made.items[i]);
    }
    wd_vector_free(&made);
    wd_buffer_free(&path);
    return ok;
}

static int run_new(const wd_verb *verb, const wd_command_line *line) {
    const char *folder = line->words.items[0];
    wd_error error;
    if (!*folder) {
        wd_fail(&error, WD_BAD_REQUEST, "new needs the name of a folder");
        return wd_report_usage(verb, &error);
    }
    if (!write_game(folder, &error)) {
        wd_report("%s; nothing was changed", error.message);
        return WD_EXIT_REFUSED;
    }
    if (wd_line_switch(line, "json")) {
        puts("null");
    } else {
        printf("Wrote a game to %s. In that folder:\n\n"
               "  worldd --game . --test     runs its test\n"
               "  worldd --game . --watch    serves it, to play at http://127.0.0.1:7460/\n",
               folder);
    }
    return WD_EXIT_OK;
}

const wd_verb wd_verb_new = {
    .name = "new",
    .summary = "Write a small game to start from",
    .args = WD_PARAMETERS(
        WD_PARAMETER("dir", WD_TAKES_TEXT, "DIR", "A folder on this machine", WD_COMPLETES_FILES)),
    .examples = WD_EXAMPLES("mygame"),
    .run = run_new,
};
