/* worldctl shell. Each command runs in a child, so Ctrl-C ends that alone, and none depends on a
 * connection that a restart or `restore` has closed. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/text_stream.h"
#include "output/display.h"
#include "output/report.h"
#include "remote/daemon.h"
#include "shell/editor.h"
#include "shell/words.h"
#include "verbs/verbs.h"

typedef struct shell {
    wd_command_line settings; /* the flags that each command gets */
    wd_buffer command;        /* so far */
    bool leaving;
    int status;
} shell;

static void keep_setting(shell *self, const char *name, const char *value) {
    wd_flag flag = {wd_arena_strdup(&self->settings.arena, name),
                    wd_arena_strdup(&self->settings.arena, value)};
    const wd_flag *old = wd_line_find_flag(&self->settings, name);
    if (old) {
        self->settings.flags.items[old - self->settings.flags.items] = flag;
    } else {
        wd_vector_push(&self->settings.flags, flag);
    }
}

static void keep_settings(shell *self, const wd_command_line *line) {
    for (size_t i = 0; i < line->flags.count; i++) {
        if (wd_parameter_find(wd_common_options, line->flags.items[i].name)) {
            keep_setting(self, line->flags.items[i].name, line->flags.items[i].value);
        }
    }
}

static int run_in_child(const wd_command_line *line) {
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGINT, SIG_DFL);
        _exit(wd_verb_run_line(line));
    }
    if (child < 0) {
        wd_report("cannot start the command: %s", strerror(errno));
        return WD_EXIT_REFUSED;
    }
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
    }
    if (WIFSIGNALED(ending)) {
        (void)fprintf(stderr, "%s\n",
                      WTERMSIG(ending) == SIGINT ? "" : strsignal(WTERMSIG(ending)));
    }
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : WD_EXIT_REFUSED;
}

static void run_words(shell *self, wd_words *words) {
    wd_command_line line;
    wd_words_read(words, words->list.count, &self->settings, &line);
    if (!line.verb) {
        line.verb = "help";
    }
    self->leaving = wd_words_have("exit quit", line.verb);
    if (!self->leaving && strcmp(line.verb, "shell") != 0) {
        self->status = run_in_child(&line);
    }
    if (strcmp(line.verb, "join") == 0 && self->status == WD_EXIT_OK &&
        !wd_line_switch(&line, "help") && line.words.count) {
        keep_settings(self, &line);
        keep_setting(self, "world", line.words.items[0]);
    }
    wd_line_free(&line);
}

static void remember(wd_editor *editor, const char *command) {
    char *one_line = wd_strdup(command);
    for (char *at = one_line; (at = strchr(at, '\n')); at++) {
        *at = at[1] ? ' ' : '\0';
    }
    if (command[0] != ' ' && !strstr(command, "--token") && !strstr(command, "--store")) {
        wd_editor_remember(editor, one_line);
    }
    free(one_line);
}

/* Runs the command, unless a quote or bracket is still open. `editor` may be NULL. */
static void run_if_whole(shell *self, wd_editor *editor) {
    wd_words words;
    wd_words_split(&words, (const char *)self->command.data);
    if (!words.unclosed && words.list.count) {
        if (editor) {
            remember(editor, (const char *)self->command.data);
        }
        run_words(self, &words);
    }
    self->command.size = words.unclosed ? self->command.size : 0;
    wd_words_free(&words);
}

static void converse(shell *self) {
    wd_editor *editor = wd_editor_open(&self->settings);
    puts("worldctl " WORLDD_VERSION ": 'help' lists the verbs, Tab completes, and Ctrl-D leaves.");
    wd_buffer prompt = {0};
    while (!self->leaving) {
        prompt.size = 0;
        wd_display_text(&prompt,
                        wd_bytes_of(self->command.size ? "..." : wd_daemon_world(&self->settings)));
        wd_buffer_printf(&prompt, "> ");
        switch (wd_editor_read(editor, (const char *)prompt.data, &self->command)) {
        case WD_LINE_READ: run_if_whole(self, editor); break;
        case WD_LINE_CANCELLED: self->command.size = 0; break;
        case WD_INPUT_ENDED: self->leaving = true; break;
        }
    }
    self->status = WD_EXIT_OK;
    wd_buffer_free(&prompt);
    wd_editor_close(editor);
}

static bool goes_on(const shell *self) {
    return !self->leaving && self->status == WD_EXIT_OK;
}

static void run_script(shell *self) {
    /* A command that reads standard input must not eat the script. */
    wd_text_stream script = {.descriptor = dup(STDIN_FILENO), .place.file = "standard input"};
    WD_CHECK(freopen("/dev/null", "r", stdin));
    wd_error error = {0};
    uint64_t line = 0;
    for (wd_bytes piece = {.size = 1}; goes_on(self) && piece.size;) {
        if (!wd_text_stream_read(&script, &piece, &error)) {
            wd_report("%s", error.message);
            self->status = WD_EXIT_REFUSED;
        }
        /* The last line may lack its newline. */
        wd_bytes text = piece.size || !self->command.size ? piece : wd_bytes_of("\n");
        for (size_t i = 0; goes_on(self) && i < text.size; i++) {
            char letter = ((const char *)text.data)[i];
            wd_buffer_printf(&self->command, "%c", letter);
            if (letter == '\n') {
                line++;
                run_if_whole(self, NULL);
            }
        }
    }
    if (goes_on(self) && self->command.size) {
        wd_report("the script ends inside a quote or bracket");
        self->status = WD_EXIT_USAGE;
    } else if (self->status != WD_EXIT_OK && line) {
        wd_report("stopped at line %" PRIu64 " of the script", line);
    }
    close(script.descriptor);
    wd_text_stream_free(&script);
}

static int run_shell(const wd_verb *verb, const wd_command_line *line) {
    (void)verb;
    shell self = {0};
    keep_settings(&self, line);
    (isatty(STDIN_FILENO) ? converse : run_script)(&self);
    wd_buffer_free(&self.command);
    wd_line_free(&self.settings);
    return self.status;
}

const wd_verb wd_verb_shell = {
    .name = "shell",
    .summary = "Type verbs, with history and completion",
    .examples = WD_EXAMPLES("--world main"),
    .run = run_shell,
};
