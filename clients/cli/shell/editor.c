#include "shell/editor.h"

#include <errno.h>
#include <histedit.h>
#include <signal.h>

#include "output/terminal.h"
#include "shell/complete.h"

enum { KEPT_COMMANDS = 1000, USUAL_COLUMNS = 80 };

struct wd_editor {
    EditLine *lines;
    History *history;
    char *history_path; /* NULL without a home */
    const wd_command_line *settings;
    const char *prompt;
    const wd_buffer *earlier;
};

static wd_editor *editor_of(EditLine *lines) {
    void *editor;
    el_get(lines, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt_of(EditLine *lines) {
    return editor_of(lines)->prompt;
}

static void list_choices(const wd_suggestions *completion) {
    size_t width = 0, count = completion->choices.count, room = wd_terminal_size_of(stdout).columns;
    for (size_t i = 0; i < count; i++) {
        width = WD_MAX(width, strlen(completion->choices.items[i]));
    }
    size_t columns = WD_MAX((room ? room - 1 : USUAL_COLUMNS) / (width + 2), 1);
    size_t rows = (count + columns - 1) / columns;
    putchar('\n');
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row; i < count; i += rows) {
            printf("%-*s", i + rows < count ? (int)width + 2 : 0, completion->choices.items[i]);
        }
        putchar('\n');
    }
}

static unsigned char apply(EditLine *lines, wd_suggestions *completion) {
    if (completion->choices.count == 0) {
        return CC_ERROR;
    }
    /* They are sorted, so what the first and last share, all do. */
    const char *first = completion->choices.items[0];
    const char *last = completion->choices.items[completion->choices.count - 1];
    size_t typed = strlen(completion->typed), shared = typed;
    while (first[shared] && first[shared] == last[shared]) {
        shared++;
    }
    if (shared > typed) {
        el_insertstr(lines, wd_arena_copy(&completion->arena, first + typed, shared - typed));
    } else if (completion->choices.count > 1) {
        list_choices(completion);
        return CC_REDISPLAY;
    }
    return CC_REFRESH;
}

static unsigned char complete(EditLine *lines, int key) {
    (void)key;
    const wd_editor *editor = editor_of(lines);
    const LineInfo *line = el_line(lines);
    wd_buffer text = {0};
    wd_buffer_append(&text, editor->earlier->data, editor->earlier->size);
    wd_buffer_printf(&text, "%.*s", (int)(line->cursor - line->buffer), line->buffer);
    wd_suggestions completion;
    wd_complete(&completion, (const char *)text.data, editor->settings);
    unsigned char outcome = apply(lines, &completion);
    wd_completion_free(&completion);
    wd_buffer_free(&text);
    return outcome;
}

static void only_interrupt(int number) {
    (void)number;
}

wd_editor *wd_editor_open(const wd_command_line *settings) {
    wd_editor *editor = WD_NEW(wd_editor);
    *editor = (wd_editor){.lines = el_init("worldctl", stdin, stdout, stderr),
                          .history = history_init(),
                          .settings = settings};
    WD_CHECK(editor->lines && editor->history);
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, KEPT_COMMANDS);
    history(editor->history, &event, H_SETUNIQUE, 1);
    const char *home = getenv("HOME");
    if (home && *home) {
        WD_CHECK(asprintf(&editor->history_path, "%s/.worldctl_history", home) >= 0);
        history(editor->history, &event, H_LOAD, editor->history_path);
    }
    sigaction(SIGINT, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    el_set(editor->lines, EL_CLIENTDATA, editor);
    el_set(editor->lines, EL_PROMPT, prompt_of);
    el_set(editor->lines, EL_EDITOR, "emacs");
    el_set(editor->lines, EL_SIGNAL, 1);
    el_set(editor->lines, EL_HIST, history, editor->history);
    /* el_set would leak its copies of these names. */
    el_wset(editor->lines, EL_ADDFN, L"complete", L"Complete a name", complete);
    static const char *const bindings[][2] = {{"^I", "complete"},
                                              {"^R", "em-inc-search-prev"},
                                              {"^W", "ed-delete-prev-word"},
                                              {"\\e[3~", "ed-delete-next-char"},
                                              {"\\e[1~", "ed-move-to-beg"},
                                              {"\\e[4~", "ed-move-to-end"},
                                              {"\\e[1;5C", "em-next-word"},
                                              {"\\e[1;5D", "ed-prev-word"}};
    for (size_t i = 0; i < WD_COUNT(bindings); i++) {
        el_set(editor->lines, EL_BIND, bindings[i][0], bindings[i][1], NULL);
    }
    el_source(editor->lines, NULL);
    return editor;
}

void wd_editor_close(wd_editor *editor) {
    el_end(editor->lines);
    history_end(editor->history);
    free(editor->history_path);
    free(editor);
}

wd_editor_outcome wd_editor_read(wd_editor *editor, const char *prompt, wd_buffer *text) {
    editor->prompt = prompt;
    editor->earlier = text;
    el_resize(editor->lines);
    /* Otherwise it prompts first, and the terminal itself echoes what is typed at once. */
    el_set(editor->lines, EL_PREP_TERM, 1);
    int count;
    const char *line = el_gets(editor->lines, &count);
    if (line) {
        wd_buffer_printf(text, "%s", line);
        return WD_LINE_READ;
    }
    bool cancelled = count < 0 && errno == EINTR;
    el_set(editor->lines, EL_PREP_TERM, 0);
    putchar('\n');
    return cancelled ? WD_LINE_CANCELLED : WD_INPUT_ENDED;
}

void wd_editor_remember(wd_editor *editor, const char *command) {
    HistEvent event;
    history(editor->history, &event, H_ENTER, command);
    if (editor->history_path) {
        history(editor->history, &event, H_SAVE, editor->history_path);
    }
}
