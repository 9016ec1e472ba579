/* worldctl tree: an entity's descendants, or every family. */
#include "base/map.h"
#include "core/arguments.h"
#include "output/display.h"
#include "output/report.h"
#include "output/terminal.h"
#include "remote/daemon.h"

enum { USUAL_ENTITIES = 1000, DEEPEST = 4096 };

typedef struct walk {
    wd_client *client;
    const wd_data *select;
    bool json, cut_short;
    uint64_t entities_left, most_depth;
    wd_buffer stems; /* what is drawn before the present entity's branch */
    wd_error error;
} walk;

typedef struct member {
    uint64_t entity, depth;
    const wd_data *name;
    bool is_last;
} member;

static void display_components(wd_buffer *out, const wd_data *values) {
    const char *gap = "";
    for (size_t i = 0; i < wd_data_count(values); i++) {
        if (strcmp(wd_data_text(wd_data_key(values, i)), "@parent") != 0) {
            wd_buffer_printf(out, "%s", gap);
            wd_display_cell(out, wd_data_key(values, i));
            gap = ",";
        }
    }
}

static void print_member(const walk *self, member who, const wd_data *family,
                         const wd_data *values) {
    size_t hidden =
        who.depth == self->most_depth ? wd_data_count(wd_data_get(family, "children")) : 0;
    wd_buffer text = {0};
    wd_buffer_append(&text, self->stems.data, self->stems.size);
    wd_buffer_printf(&text, "%s%s%" PRIu64,
                     !who.depth    ? ""
                     : who.is_last ? "└─ "
                                   : "├─ ",
                     wd_colour_for(stdout, WD_BOLD), who.entity);
    if (wd_data_size_bytes(who.name)) {
        wd_buffer_printf(&text, " ");
        wd_display_cell(&text, who.name);
    }
    wd_buffer_printf(&text, "%s  ", wd_colour_for(stdout, WD_PLAIN));
    (self->select ? wd_display_value : display_components)(&text, values);
    while (text.data[text.size - 1] == ' ') {
        text.size--;
    }
    if (hidden) {
        wd_buffer_printf(&text, "  (%zu %s)", hidden, hidden == 1 ? "child" : "children");
    }
    printf("%.*s\n", (int)text.size, text.data);
    wd_buffer_free(&text);
}

static void print_json(member who, const wd_data *family, const wd_data *values) {
    wd_data *record = wd_data_make(
        NULL, "{entity: %" PRIu64 ", parent: %p, name: %p, depth: %" PRIu64 ", values: %p}",
        who.entity, (const void *)wd_data_get(family, "parent"), (const void *)who.name, who.depth,
        (const void *)values);
    wd_display_json(record);
    wd_data_free(record);
}

static bool visit(walk *self, member who);

static bool visit_children(walk *self, member who, const wd_data *children) {
    size_t start = self->stems.size, count = wd_data_count(children);
    wd_buffer_printf(&self->stems, "%s", !who.depth ? "" : who.is_last ? "   " : "│  ");
    bool good = true;
    for (size_t i = 0; good && i < count && !self->cut_short; i++) {
        const wd_data *child = wd_data_at(children, i);
        /* In a running world, one may have died since it was listed. */
        good = visit(self, (member){wd_data_uint(wd_data_at(child, 0)), who.depth + 1,
                                    wd_data_at(child, 1), i + 1 == count}) ||
               self->error.code == WD_NO_SUCH_ENTITY;
    }
    self->stems.size = start;
    return good;
}

static bool visit(walk *self, member who) {
    if (self->entities_left == 0) {
        self->cut_short = true;
        return true;
    }
    wd_data *family = wd_client_call(self->client, &self->error, "family(%" PRIu64 ")", who.entity);
    wd_data *values = family ? wd_client_call(self->client, &self->error, "get(%" PRIu64 ", %p)",
                                              who.entity, (const void *)self->select)
                             : NULL;
    bool good = values != NULL;
    if (good && self->json) {
        print_json(who, family, values);
    } else if (good) {
        print_member(self, who, family, values);
    }
    self->entities_left -= good;
    wd_data_free(values);
    if (good && who.depth < self->most_depth) {
        good = visit_children(self, who, wd_data_get(family, "children"));
    }
    wd_data_free(family);
    return good;
}

enum { IS_PARENT = 1, IS_CHILD = 2 };

static bool find_relatives(walk *self, wd_map *relatives) {
    wd_data *page = NULL;
    do {
        wd_data *next =
            wd_client_call(self->client, &self->error,
                           "query({all: ['@parent']}, {select: ['@parent'], after: %p})",
                           (const void *)wd_data_get(page, "next"));
        wd_data_free(page);
        page = next;
        const wd_data *rows = wd_data_get(page, "rows");
        for (size_t i = 0; i < wd_data_count(rows); i++) {
            const wd_data *row = wd_data_at(rows, i);
            uint64_t parent = wd_data_uint(wd_data_get(row, "1.@parent.entity"));
            if (parent) {
                *wd_map_insert(relatives, parent) |= IS_PARENT;
                *wd_map_insert(relatives, wd_data_uint(wd_data_at(row, 0))) |= IS_CHILD;
            }
        }
    } while (wd_data_kind_of(wd_data_get(page, "next")) != WD_DATA_NIL);
    bool good = page != NULL;
    wd_data_free(page);
    return good;
}

static int compare_entities(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool visit_roots(walk *self) {
    wd_map relatives = {0};
    WD_VECTOR(uint64_t) roots = {0};
    bool good = find_relatives(self, &relatives);
    for (size_t i = 0; i < relatives.capacity; i++) {
        if (relatives.entries[i].key && relatives.entries[i].value == IS_PARENT) {
            wd_vector_push(&roots, relatives.entries[i].key);
        }
    }
    wd_map_free(&relatives);
    wd_sort(roots.items, roots.count, sizeof *roots.items, compare_entities);
    for (size_t i = 0; good && i < roots.count && !self->cut_short; i++) {
        good = visit(self, (member){.entity = roots.items[i]}) ||
               self->error.code == WD_NO_SUCH_ENTITY;
    }
    if (good && roots.count == 0) {
        wd_report("no entity has a parent; 'worldctl attach' gives it one");
    }
    wd_vector_free(&roots);
    return good;
}

static bool read_root(const wd_command_line *line, uint64_t *root, wd_error *error) {
    const char *text = line->words.count ? line->words.items[0] : NULL;
    *root = text && !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10) : 0;
    return !text || *root || wd_fail(error, WD_BAD_REQUEST, "'%s' is not an entity's id", text);
}

static int run_tree(const wd_verb *verb, const wd_command_line *line) {
    walk self = {.json = wd_line_switch(line, "json"),
                 .entities_left = USUAL_ENTITIES,
                 .most_depth = DEEPEST};
    uint64_t root;
    wd_data *options = read_root(line, &root, &self.error) &&
                               wd_line_count(line, "limit", &self.entities_left, &self.error) &&
                               wd_line_count(line, "depth", &self.most_depth, &self.error)
                           ? wd_read_options(verb, line, "select", &self.error)
                           : NULL;
    if (!options) {
        return wd_report_usage(verb, &self.error);
    }
    int status = WD_EXIT_OK;
    self.select = wd_data_get(options, "select");
    self.most_depth = WD_MIN(self.most_depth, DEEPEST);
    self.client = wd_daemon_connect(verb, line, (wd_client_def){.no_reconnect = true}, &status);
    if (self.client && !(root ? visit(&self, (member){.entity = root}) : visit_roots(&self))) {
        status = wd_report_failure(line, &self.error, NULL);
    } else if (self.cut_short) {
        wd_report("there are more: raise --limit, or start from one entity");
    }
    wd_client_close(self.client);
    wd_buffer_free(&self.stems);
    wd_data_free(options);
    return status;
}

const wd_verb wd_verb_tree = {
    .name = "tree",
    .summary = "Show an entity's descendants, or every family",
    .args = WD_PARAMETERS(
        WD_PARAMETER("entity", WD_TAKES_NUMBER, "ID", "An entity's id", .is_optional = true)),
    .options = WD_PARAMETERS(
        WD_PARAMETER("select", WD_TAKES_LIST, "A,B", "Show the values of these components",
                     WD_COMPLETES_COMPONENTS),
        WD_PARAMETER("depth", WD_TAKES_NUMBER, "N", "At most this many generations below the root"),
        WD_PARAMETER("limit", WD_TAKES_NUMBER, "N", "At most this many entities (1000)")),
    .examples = WD_EXAMPLES("", "1 --select Position"),
    .run = run_tree,
};
