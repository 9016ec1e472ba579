/* A backend with a store called main: a data folder, or an empty schema of the database that
 * PRIVATE_POSTGRES names. Each test is a process of its own. */
#ifndef TESTS_PERSISTENCE_FIXTURE_H
#define TESTS_PERSISTENCE_FIXTURE_H

#include <criterion/criterion.h>

#include "persistence/points.h"
#include "persistence/registry.h"

#define DATA "file:odd ?#% name"
#define MAIN "./" DATA "/main.sqlite"
#define LIMITS ((wd_folder_limits){1, UINT64_MAX, 4, 60})

extern wd_backend *backend;
extern wd_folder *folder; /* one of these two is NULL */
extern wd_database *database;
extern wd_registry *registry;
extern wd_node node; /* which has every lease */
extern wd_store *store;
extern wd_error error;
extern uint64_t last_sequence;

void set_up(void);
void tear_down(void);
void reopen(void);
void open_folder(const char *path, wd_folder_limits limits);
void open_database(wd_folder_limits limits, uint64_t patience_ms);
void set_limits(wd_folder_limits limits);
void use_store(const char *name);
wd_store_lease lease_of(const char *name);

/* Skips the test on a database. */
void needs_folder(void);

/* On a connection of the test's own. Gives the first value, if there is any. */
const char *ask_database(const char *sql);

/* Each letter of `text` is a part. The tick is ten times the sequence. */
bool try_write(uint64_t sequence, bool snapshot, const char *label, const char *text);
void journal(uint64_t sequence, const char *text);
void snapshot(uint64_t sequence, const char *label, const char *text);
bool write_zeros(uint64_t sequence, bool is_snapshot, size_t size_bytes);

/* Each gives "a,b," for the parts a and b, or else the error. */
const char *load(void);
const char *load_point(const char *label, uint64_t tick);

/* As "10,20 label,". */
const char *history(void);

#endif
