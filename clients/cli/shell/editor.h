/* Reading lines from a terminal, with editing, history and completion. */
#ifndef CLI_EDITOR_H
#define CLI_EDITOR_H

#include "core/verb.h"

typedef struct wd_editor wd_editor;

/* Completion reads `settings` for as long as the editor lasts. */
wd_editor *wd_editor_open(const wd_command_line *settings);
void wd_editor_close(wd_editor *editor);

typedef enum wd_editor_outcome {
    WD_LINE_READ,
    WD_LINE_CANCELLED,
    WD_INPUT_ENDED
} wd_editor_outcome;

/* Appends the line to `text`, which holds the earlier lines of an unfinished command. */
wd_editor_outcome wd_editor_read(wd_editor *editor, const char *prompt, wd_buffer *text);

void wd_editor_remember(wd_editor *editor, const char *command);

#endif
