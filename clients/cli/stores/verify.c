/* worldctl verify: says what is damaged in a data folder, and what is still sound. */
#include <stdio.h>

#include "output/display.h"
#include "output/report.h"
#include "stores/inspection.h"

typedef WD_VECTOR(wd_data *) data_items;

/* Frees the items. */
static wd_data *list_of(data_items *items) {
    wd_data *list = wd_data_list(items->items, items->count);
    for (size_t i = 0; i < items->count; i++) {
        wd_data_free(items->items[i]);
    }
    wd_vector_free(items);
    return list;
}

static wd_data *verdict_on(const wd_inspection *look) {
    data_items sentences = {0}, points = {0};
    for (size_t i = 0; i < look->damage.count; i++) {
        wd_vector_push(&sentences, wd_data_make(NULL, "%s", look->damage.items[i]));
    }
    for (size_t i = 0; i < look->sound_points.count; i++) {
        const wd_point *point = &look->sound_points.items[i];
        wd_vector_push(&points, wd_data_make(NULL, "{tick: %" PRIu64 ", label: %s}", point->tick,
                                             point->label));
    }
    wd_data *damage = list_of(&sentences), *sound = list_of(&points);
    wd_data *verdict = wd_data_make(NULL, "{world: %s, points: %zu, damage: %p, sound: %p}",
                                    look->world, look->points.count, (void *)damage, (void *)sound);
    wd_data_free(damage);
    wd_data_free(sound);
    return verdict;
}

static void show_damage(wd_buffer *text, const wd_inspection *look) {
    wd_buffer_printf(text, ": damaged");
    for (size_t i = 0; i < look->damage.count; i++) {
        wd_buffer_printf(text, "\n  ");
        wd_display_text(text, wd_bytes_of(look->damage.items[i]));
    }
    for (size_t i = 0; i < look->sound_points.count; i++) {
        const wd_point *point = &look->sound_points.items[i];
        wd_buffer name = {0};
        wd_inspection_name_point(&name, point->tick, point->label);
        wd_buffer_printf(text, "\n  still sound: ");
        wd_display_text(text, wd_buffer_bytes(&name));
        wd_buffer_free(&name);
    }
}

static void show_verdict(const wd_inspection *look) {
    wd_buffer text = {0};
    wd_display_text(&text, wd_bytes_of(look->world));
    if (look->damage.count) {
        show_damage(&text, look);
    } else {
        wd_buffer_printf(&text, ": ok, with %zu kept point%s", look->points.count,
                         look->points.count == 1 ? "" : "s");
    }
    printf("%.*s\n", (int)text.size, (const char *)text.data);
    wd_buffer_free(&text);
}

/* Returns how many are damaged. */
static size_t verify_worlds(wd_folder *folder, const wd_store_names *names, bool as_json) {
    wd_progress progress = wd_progress_begin("verifying", "worlds");
    data_items verdicts = {0};
    size_t damaged = 0;
    progress.total = names->count;
    for (size_t i = 0; i < names->count; i++) {
        progress.count = progress.done = i;
        wd_inspection look = wd_inspect(folder, names->items[i], &progress);
        damaged += look.damage.count > 0;
        wd_progress_erase(&progress);
        if (as_json) {
            wd_vector_push(&verdicts, verdict_on(&look));
        } else {
            show_verdict(&look);
        }
        wd_inspection_free(&look);
    }
    if (as_json) {
        wd_data *all = list_of(&verdicts);
        wd_display_json(all);
        wd_data_free(all);
    }
    return damaged;
}

static int run_verify(const wd_verb *verb, const wd_command_line *line) {
    (void)verb;
    wd_error error;
    wd_store_names names = {0};
    wd_folder *folder = wd_inspection_open_folder(line->words.items[0], &names, &error);
    size_t damaged = folder ? verify_worlds(folder, &names, wd_line_switch(line, "json")) : 0;
    if (damaged) {
        (void)fflush(stdout);
        wd_report("damage in %zu of %zu: start from a backup, or copy what is sound into a new "
                  "folder with worldctl salvage",
                  damaged, names.count);
    } else if (!folder) {
        wd_report("%s", error.message);
    }
    wd_store_names_free(&names);
    if (folder) {
        wd_folder_close(folder);
    }
    return folder && !damaged ? WD_EXIT_OK : WD_EXIT_REFUSED;
}

const wd_verb wd_verb_verify = {
    .name = "verify",
    .summary = "Look for damage in a data folder that is not in use",
    .args = WD_PARAMETERS(
        WD_PARAMETER("dir", WD_TAKES_TEXT, "DIR", "A folder on this machine", WD_COMPLETES_FILES)),
    .examples = WD_EXAMPLES("saved"),
    .run = run_verify,
};
