/* The words in which `reload` says what changes. */
#include <stdarg.h>
#include <stdio.h>

#include "game/report.h"
#include "protocol/pack.h"
#include "schema/migration.h"

void wd_report_add(wd_report *report, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wd_pack_text(&report->texts, text);
    report->count++;
}

static const char *earlier_name(const wd_type *before, const wd_history *history,
                                const char *name) {
    for (size_t i = 0; i < history->rename_count; i++) {
        if (strcmp(history->renames[i].name, name) == 0 &&
            wd_type_find_field(before, wd_bytes_of(history->renames[i].was))) {
            return history->renames[i].was;
        }
    }
    return NULL;
}

static void report_fields(wd_report *report, const char *owner, const wd_type *before,
                          const wd_type *after, const wd_history *history) {
    for (const wd_field *field = after->fields;
         after->field_count && field < after->fields + after->field_count; field++) {
        const wd_field *old = wd_type_find_field(before, wd_bytes_of(field->name));
        const char *was = old ? NULL : earlier_name(before, history, field->name);
        if (was) {
            wd_report_add(report, "renamed the field %s.%s to %s", owner, was, field->name);
        } else if (!old) {
            wd_report_add(report, "added the field %s.%s (%s)", owner, field->name,
                          field->type->name);
        } else if (strcmp(old->type->name, field->type->name) != 0) {
            wd_report_add(report, "changed the field %s.%s from %s to %s", owner, field->name,
                          old->type->name, field->type->name);
        }
    }
    for (uint32_t i = 0; i < before->field_count; i++) {
        if (wd_migration_discards(before, &before->fields[i], after, history)) {
            wd_report_add(report, "dropped the field %s.%s", owner, before->fields[i].name);
        }
    }
}

static void report_component(wd_report *report, const wd_registration *before,
                             const wd_registration *after) {
    if (!before) {
        wd_report_add(report, "added the component %s", after->name);
    } else if (strcmp(before->name, after->name) != 0) {
        wd_report_add(report, "renamed the component %s to %s", before->name, after->name);
    }
    if (before && strcmp(before->type->name, after->type->name) != 0) {
        wd_report_add(report, "changed the type of %s from %s to %s", after->name,
                      before->type->name, after->type->name);
        report_fields(report, after->name, before->type, after->type, &after->history);
    } else if (before && wd_type_equal(before->type, after->type) &&
               strcmp(before->name, after->name) == 0) {
        wd_report_add(report, "changed the options of %s", after->name);
    }
}

/* A component that changed its type has kept the dropped fields for the migrations, in a layout
 * that no edit of a type names. */
static bool sheds_kept_fields(const wd_schema *schema, size_t first_edit, const wd_edit *edit) {
    bool sheds = edit->before && strcmp(edit->before->type->name, edit->after->type->name) == 0 &&
                 edit->before->type->field_count > edit->after->type->field_count;
    for (size_t i = first_edit; sheds && i < schema->edits.count; i++) {
        sheds = schema->edits.items[i].type_before != edit->before->type;
    }
    return sheds;
}

void wd_report_schema(wd_report *report, const wd_schema *schema, size_t first_edit) {
    for (size_t i = first_edit; i < schema->edits.count; i++) {
        const wd_edit *edit = &schema->edits.items[i];
        if (edit->type_before) {
            report_fields(report, edit->type_after->name, edit->type_before, edit->type_after,
                          &edit->type_after->history);
        } else if (edit->after && sheds_kept_fields(schema, first_edit, edit)) {
            report_fields(report, edit->after->name, edit->before->type, edit->after->type,
                          &edit->after->history);
        } else if (edit->after) {
            report_component(report, edit->before, edit->after);
        }
    }
}

static int compare_names(const void *a, const void *b) {
    return wd_bytes_compare(*(const wd_bytes *)a, *(const wd_bytes *)b);
}

static void report_missing(wd_report *report, const wd_string_map *these, const wd_string_map *from,
                           const char *verb, const char *what) {
    WD_VECTOR(wd_bytes) names = {0};
    for (size_t i = 0; i < these->capacity; i++) {
        if (these->entries[i].value && !wd_string_map_find(from, these->entries[i].key)) {
            wd_vector_push(&names, these->entries[i].key);
        }
    }
    wd_sort(names.items, names.count, sizeof(wd_bytes), compare_names);
    for (size_t i = 0; i < names.count; i++) {
        wd_report_add(report, "%s the %s %.*s", verb, what, WD_SHOW(names.items[i]));
    }
    wd_vector_free(&names);
}

static void report_names(wd_report *report, const wd_string_map *old, const wd_string_map *new,
                         const char *what) {
    report_missing(report, new, old, "added", what);
    report_missing(report, old, new, "removed", what);
}

void wd_report_declarations(wd_report *report, const wd_game *old, const wd_game *new) {
    report_missing(report, &old->component_names, &new->component_names, "no longer declares",
                   "component");
    report_names(report, &old->system_names, &new->system_names, "system");
    report_names(report, &old->command_names, &new->command_names, "command");
    report_names(report, &old->catalog.prefabs, &new->catalog.prefabs, "prefab");
    report_names(report, &old->catalog.machines, &new->catalog.machines, "machine");
    report_names(report, &old->visitor_names, &new->visitor_names, "visitor");
    report_names(report, &old->hook_names[WD_ON_MESSAGE], &new->hook_names[WD_ON_MESSAGE],
                 "handler of");
    if (old->tick_rate_hz != new->tick_rate_hz) {
        wd_report_add(report, "changed the game's tick rate");
    }
}
