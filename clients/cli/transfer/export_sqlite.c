/* A plain table for each component, and one of all the entities. */
#include <ctype.h>
#include <math.h>
#include <sqlite3.h>
#include <strings.h>

#include "output/report.h"
#include "transfer/export.h"

typedef struct database {
    const wd_output_file *file;
    const wd_columns *columns;
    sqlite3 *handle;
    sqlite3_stmt *add_entity, **add_value; /* the second has one for each group */
} database;

/* SQL's names ignore case, and a world's do not. */
typedef struct scope {
    wd_arena arena;
    wd_string_map taken;
} scope;

static const char *take_name(scope *names, const char *wanted) {
    wd_buffer name = {0};
    wd_buffer_printf(&name, "%s%s", strncasecmp(wanted, "sqlite_", 7) == 0 ? "_" : "", wanted);
    for (;; wd_buffer_printf(&name, "_")) {
        char *folded = wd_arena_copy(&names->arena, name.data, name.size);
        for (char *at = folded; *at; at++) {
            *at = (char)tolower((unsigned char)*at);
        }
        if (!wd_string_map_put(&names->taken, wd_bytes_of(folded), names)) {
            break;
        }
    }
    const char *taken = wd_arena_copy(&names->arena, name.data, name.size);
    wd_buffer_free(&name);
    return taken;
}

static void free_scope(scope *names) {
    wd_string_map_free(&names->taken);
    wd_arena_free(&names->arena);
}

/* A u64 has none, because INTEGER would round the text that holds one past 2^63. */
static const char *affinity_of(const char *type) {
    return wd_words_have("bool i8 i16 i32 i64 u8 u16 u32 entity", type) ? " INTEGER"
           : wd_words_have("f32 f64", type)                             ? " REAL"
           : wd_words_have("u64 any", type)                             ? ""
           : strcmp(type, "bytes") == 0                                 ? " BLOB"
                                                                        : " TEXT";
}

static bool fail(const database *self, wd_error *error) {
    return wd_fail(error, WD_LOCAL, "cannot write %s: %s", self->file->name,
                   sqlite3_errmsg(self->handle));
}

static bool execute(const database *self, const char *sql, wd_error *error) {
    return sqlite3_exec(self->handle, sql, NULL, NULL, NULL) == SQLITE_OK || fail(self, error);
}

static bool create_table(database *self, const char *name, const wd_export_column *columns,
                         size_t count, sqlite3_stmt **statement, wd_error *error) {
    scope names = {0};
    sqlite3_str *create = sqlite3_str_new(NULL), *insert = sqlite3_str_new(NULL);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (%s INTEGER PRIMARY KEY", name,
                        take_name(&names, "entity"));
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (?", name);
    for (size_t i = 0; i < count; i++) {
        sqlite3_str_appendf(create, ", \"%w\"%s",
                            take_name(&names, *columns[i].field ? columns[i].field : "value"),
                            affinity_of(columns[i].type));
        sqlite3_str_appendall(insert, ", ?");
    }
    sqlite3_str_appendall(create, ")");
    sqlite3_str_appendall(insert, ")");
    bool good = execute(self, sqlite3_str_value(create), error) &&
                (sqlite3_prepare_v2(self->handle, sqlite3_str_value(insert), -1, statement, NULL) ==
                     SQLITE_OK ||
                 fail(self, error));
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
    free_scope(&names);
    return good;
}

static size_t width_of(const wd_column_group *group) {
    return group->is_tag ? 0 : group->count;
}

static bool end(void *state, bool keep, wd_error *error) {
    database *self = state;
    keep = keep && execute(self, "COMMIT", error);
    sqlite3_finalize(self->add_entity);
    for (size_t i = 0; i < self->columns->groups.count; i++) {
        sqlite3_finalize(self->add_value[i]);
    }
    sqlite3_close(self->handle);
    free(self->add_value);
    free(self);
    return keep;
}

static void *begin(const wd_output_file *file, const wd_columns *columns, wd_error *error) {
    if (!file->draft_path) {
        wd_fail(error, WD_LOCAL, "--format sqlite needs a plain file, which %s is not", file->name);
        return NULL;
    }
    database *self = WD_NEW(database);
    *self =
        (database){.file = file,
                   .columns = columns,
                   .add_value = wd_alloc_zeroed(columns->groups.count, sizeof *self->add_value)};
    scope tables = {0};
    /* The draft is synced when it is kept, and removed when it is not. */
    bool good =
        (sqlite3_open(file->draft_path, &self->handle) == SQLITE_OK || fail(self, error)) &&
        execute(self, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", error) &&
        create_table(self, "@entities", NULL, 0, &self->add_entity, error);
    for (size_t i = 0; good && i < columns->groups.count; i++) {
        const wd_column_group *group = columns->groups.items[i];
        good = create_table(self, take_name(&tables, group->component), group->columns,
                            width_of(group), &self->add_value[i], error);
    }
    free_scope(&tables);
    if (!good) {
        end(self, false, NULL);
        return NULL;
    }
    return self;
}

static int bind_value(sqlite3_stmt *statement, int place, const wd_data *value) {
    int size_bytes = (int)wd_data_size_bytes(value);
    switch (wd_data_kind_of(value)) {
    case WD_DATA_NIL: return sqlite3_bind_null(statement, place);
    case WD_DATA_BOOL: return sqlite3_bind_int(statement, place, wd_data_bool(value));
    case WD_DATA_STRING:
        return sqlite3_bind_text(statement, place, wd_data_text(value), size_bytes, SQLITE_STATIC);
    case WD_DATA_BYTES:
        return sqlite3_bind_blob(statement, place, wd_data_text(value), size_bytes, SQLITE_STATIC);
    case WD_DATA_FLOAT:
        return isnan(wd_data_float(value))
                   ? sqlite3_bind_text(statement, place, "nan", -1, SQLITE_STATIC)
                   : sqlite3_bind_double(statement, place, wd_data_float(value));
    case WD_DATA_INTEGER:
        if (wd_data_uint(value) <= INT64_MAX) {
            return sqlite3_bind_int64(statement, place, wd_data_int(value));
        }
        break;
    default: break;
    }
    return sqlite3_bind_text(statement, place, wd_data_json(value), -1, free);
}

static bool insert_row(const database *self, sqlite3_stmt *statement, uint64_t entity,
                       wd_error *error) {
    return (sqlite3_bind_int64(statement, 1, (int64_t)entity) == SQLITE_OK &&
            sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK) ||
           fail(self, error);
}

static bool add(void *state, uint64_t entity, const wd_data *values, wd_error *error) {
    const database *self = state;
    bool good = insert_row(self, self->add_entity, entity, error);
    for (size_t i = 0; good && i < wd_data_count(values); i++) {
        const wd_column_group *group = wd_columns_find(self->columns, wd_data_key(values, i));
        if (!group) {
            continue;
        }
        sqlite3_stmt *statement = self->add_value[group->position];
        for (size_t j = 0; good && j < width_of(group); j++) {
            const wd_data *value = wd_data_get(wd_data_at(values, i), group->columns[j].field);
            good = bind_value(statement, (int)j + 2, value) == SQLITE_OK || fail(self, error);
        }
        good = good && insert_row(self, statement, entity, error);
    }
    return good;
}

const wd_text_table_format wd_sqlite_format = {begin, add, end};
