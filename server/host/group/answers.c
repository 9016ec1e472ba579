#include "group/answers.h"

#include "base/reader.h"
#include "base/string_map.h"
#include "engine/group.h"
#include "gate/lobby.h"

void wd_answers_add(wd_answers *answers, const char *node, wd_bytes result) {
    wd_reader in = wd_reader_of(result);
    wd_node_digests digests = {node, wd_read_sized(&in)};
    wd_vector_push(&answers->nodes, digests);
    while (in.left && !in.failed) {
        wd_world_answer one = {.world = wd_read_sized(&in)};
        one.answer = wd_read_sized(&in);
        wd_vector_push(&answers->worlds, one);
    }
}

void wd_answers_free(wd_answers *answers) {
    wd_vector_free(&answers->worlds);
    wd_vector_free(&answers->nodes);
}

wd_bytes wd_answers_of(const wd_answers *answers, const char *world) {
    for (size_t i = 0; i < answers->worlds.count; i++) {
        if (wd_bytes_equal(answers->worlds.items[i].world, wd_bytes_of(world))) {
            return answers->worlds.items[i].answer;
        }
    }
    return (wd_bytes){"", 0};
}

void wd_answers_list_worlds(const wd_answers *answers, wd_buffer *list) {
    list->size = 0;
    for (size_t i = 0; i < answers->worlds.count; i++) {
        wd_name_list_add(list, answers->worlds.items[i].world);
    }
    wd_name_list_sort(list);
}

static bool check_same_files(const wd_node_digests *a, const wd_node_digests *b, wd_error *error) {
    wd_string_map digests = {0};
    for (wd_reader in = wd_reader_of(a->digests); in.left && !in.failed;) {
        wd_bytes path = wd_read_sized(&in), digest = wd_read_bytes(&in, sizeof(uint64_t));
        wd_string_map_put(&digests, path, in.failed ? NULL : (void *)digest.data);
    }
    bool ok = true;
    for (wd_reader in = wd_reader_of(b->digests); ok && in.left && !in.failed;) {
        wd_bytes path = wd_read_sized(&in), digest = wd_read_bytes(&in, sizeof(uint64_t));
        const void *other = wd_string_map_find(&digests, path);
        ok = !other || memcmp(other, digest.data, digest.size) == 0 ||
             wd_fail(error, WD_CONFLICT,
                     "the nodes %s and %s have different copies of %.*s: put the new files on "
                     "every node first",
                     a->node, b->node, WD_SHOW(path));
    }
    wd_string_map_free(&digests);
    return ok;
}

bool wd_answers_check_files(const wd_answers *answers, wd_error *error) {
    bool ok = true;
    for (size_t i = 1; ok && i < answers->nodes.count; i++) {
        ok = check_same_files(&answers->nodes.items[0], &answers->nodes.items[i], error);
    }
    return ok;
}

/* A world's answer to a restore's HOLD. */
typedef struct labels {
    bool is_temporary; /* then it has only `contacts` */
    wd_reader contacts;
    uint64_t tick;
    bool has_label;
    uint64_t cut, member_count; /* zero if its label is of no cut */
    wd_reader members, all;
} labels;

static labels read_labels(wd_bytes answer) {
    labels read = {.all = wd_reader_of(answer)};
    if (wd_read_u32(&read.all)) {
        return (labels){.is_temporary = true, .contacts = read.all};
    }
    read.tick = wd_read_u64(&read.all);
    read.has_label = wd_read_u32(&read.all);
    read.members = wd_reader_of(wd_read_sized(&read.all));
    read.cut = wd_read_u64(&read.members);
    read.member_count = wd_read_u64(&read.members);
    return read;
}

static bool is_taken(const wd_answers *answers, wd_bytes label) {
    for (size_t i = 0; i < answers->worlds.count; i++) {
        for (wd_reader in = read_labels(answers->worlds.items[i].answer).all;
             in.left && !in.failed;) {
            if (wd_bytes_equal(wd_read_sized(&in), label)) {
                return true;
            }
        }
    }
    return false;
}

static bool refuse_dropped(const wd_answers *answers, const char *label, wd_bytes members,
                           wd_error *error) {
    wd_bytes name = wd_bytes_of("one");
    for (wd_reader in = read_labels(wd_answers_of(answers, WD_MAIN_WORLD)).members;
         in.left && !in.failed;) {
        wd_bytes member = wd_read_sized(&in);
        name = wd_name_list_has(members, member) ? name : member;
    }
    return wd_fail(error, WD_CONFLICT,
                   "of the worlds that were saved as '%s', %.*s has been dropped: the option force "
                   "restores the rest",
                   label, WD_SHOW(name));
}

bool wd_answers_plan_restore(const wd_answers *answers, const wd_step *step, const char *asker,
                             wd_buffer *members, wd_buffer *bystanders, wd_buffer *undo_label,
                             wd_error *error) {
    labels own = read_labels(wd_answers_of(answers, asker));
    if (!own.has_label) {
        return wd_fail(error, WD_NOT_FOUND, "no kept point of %s has the label '%s': see history",
                       asker, step->label);
    }
    if (!own.cut) {
        return wd_fail(error, WD_CONFLICT,
                       "the point '%s' is of %s alone: a snapshot needs the option all too",
                       step->label, asker);
    }
    members->size = bystanders->size = 0;
    for (size_t i = 0; i < answers->worlds.count; i++) {
        const wd_world_answer *one = &answers->worlds.items[i];
        labels its = read_labels(one->answer);
        if (its.cut == own.cut) {
            wd_name_list_add(members, one->world);
        } else if (its.is_temporary || step->force) {
            wd_name_list_add(bystanders, one->world);
            while (its.contacts.left && !its.contacts.failed) {
                wd_name_list_add(bystanders, wd_read_sized(&its.contacts));
            }
        } else {
            return wd_fail(error, WD_CONFLICT,
                           "the world %.*s has %s '%s': the option force leaves it as it is, and "
                           "restores the rest",
                           WD_SHOW(one->world),
                           its.has_label ? "another moment under the label" : "no point labelled",
                           step->label);
        }
    }
    wd_name_list_sort(members);
    wd_name_list_sort(bystanders);
    if (!step->force && members->size / sizeof(wd_listed_name) < own.member_count) {
        return refuse_dropped(answers, step->label, wd_buffer_bytes(members), error);
    }
    unsigned attempt = 0;
    do {
        wd_undo_label(undo_label, WD_METHOD_restore, own.tick, ++attempt);
    } while (is_taken(answers, wd_buffer_bytes(undo_label)));
    return true;
}
