#include "group/step.h"

#include "base/reader.h"
#include "gate/lobby.h"

/* With its zero, so that a reader can point at it. */
static void write_text(wd_buffer *out, const char *text) {
    wd_write_sized(out, text ? (wd_bytes){text, strlen(text) + 1} : (wd_bytes){0});
}

static const char *read_text(wd_reader *in) {
    wd_bytes text = wd_read_sized(in);
    in->failed |= text.size && !memchr(text.data, 0, text.size);
    return text.size ? text.data : NULL;
}

void wd_step_write(wd_buffer *out, const wd_step *step) {
    wd_write_u64(out, step->id);
    wd_write_u64(out, step->coordinator);
    wd_write_u32(out, step->work);
    wd_write_u32(out, step->kind);
    wd_write_u32(out, step->dry_run);
    wd_write_u32(out, step->replace);
    wd_write_u32(out, step->force);
    wd_write_u32(out, step->is_alone);
    wd_write_u32(out, step->has_decision);
    write_text(out, step->game);
    write_text(out, step->only_world);
    write_text(out, step->label);
    write_text(out, step->undo_label);
    write_text(out, step->sender);
    wd_write_u64(out, step->number);
    write_text(out, step->refusal);
    wd_write_sized(out, step->members);
    wd_write_sized(out, step->bystanders);
}

bool wd_step_read(wd_bytes bytes, wd_step *step) {
    wd_reader in = wd_reader_of(bytes);
    step->id = wd_read_u64(&in);
    step->coordinator = wd_read_u64(&in);
    step->work = wd_read_u32(&in);
    step->kind = wd_read_u32(&in);
    step->dry_run = wd_read_u32(&in);
    step->replace = wd_read_u32(&in);
    step->force = wd_read_u32(&in);
    step->is_alone = wd_read_u32(&in);
    step->has_decision = wd_read_u32(&in);
    step->game = read_text(&in);
    step->only_world = read_text(&in);
    step->label = read_text(&in);
    step->undo_label = read_text(&in);
    step->sender = read_text(&in);
    step->number = wd_read_u64(&in);
    step->refusal = read_text(&in);
    step->members = wd_read_sized(&in);
    step->bystanders = wd_read_sized(&in);
    return !in.failed && step->work <= WD_GROUP_MAIL_CHECK && step->kind <= WD_STEP_END;
}

static wd_listed_name padded(wd_bytes name) {
    wd_listed_name listed = {0};
    (void)snprintf(listed.text, sizeof listed.text, "%.*s", WD_SHOW(name));
    return listed;
}

static int compare_names(const void *a, const void *b) {
    return memcmp(a, b, sizeof(wd_listed_name));
}

void wd_name_list_add(wd_buffer *list, wd_bytes name) {
    wd_listed_name listed = padded(name);
    wd_buffer_append(list, &listed, sizeof listed);
}

void wd_name_list_sort(wd_buffer *list) {
    wd_sort(list->data, list->size / sizeof(wd_listed_name), sizeof(wd_listed_name), compare_names);
}

bool wd_name_list_has(wd_bytes list, wd_bytes name) {
    wd_listed_name key = padded(name);
    return list.size && bsearch(&key, list.data, list.size / sizeof key, sizeof key, compare_names);
}

void wd_cut_write(wd_buffer *out, const wd_step *step, const char *world) {
    const wd_listed_name *names = step->members.data;
    size_t count = step->members.size / sizeof *names;
    wd_write_u64(out, step->id);
    wd_write_u64(out, count);
    for (size_t i = 0; i < count && strcmp(world, WD_MAIN_WORLD) == 0; i++) {
        wd_write_sized(out, (wd_bytes){names[i].text, strnlen(names[i].text, sizeof *names)});
    }
}

static wd_listed_name name_of_decision(uint64_t id) {
    wd_listed_name name;
    (void)snprintf(name.text, sizeof name.text, "decision-%016" PRIx64, id);
    return name;
}

bool wd_decision_propose(wd_backend *backend, uint64_t id, bool *commits, wd_error *error) {
    wd_buffer kept = {0};
    bool ok = wd_backend_decide(backend, name_of_decision(id).text,
                                wd_bytes_of(*commits ? "commit" : "abort"), &kept, error);
    *commits = ok && wd_bytes_equal(wd_buffer_bytes(&kept), wd_bytes_of("commit"));
    wd_buffer_free(&kept);
    return ok;
}

void wd_decision_forget(wd_backend *backend, uint64_t id) {
    wd_backend_forget_decision(backend, name_of_decision(id).text, &(wd_error){0});
}
