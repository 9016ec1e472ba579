/* When a world last exchanged mail with each other one.
 *
 * Putting one world back past such an exchange would lose or double what the mail carried. Contacts
 * never go back themselves. An entry's order tells it from a kept point, and its value, a tick,
 * from an export. */
#ifndef ENGINE_CONTACTS_H
#define ENGINE_CONTACTS_H

#include "state/state.h"

void wd_contacts_note(wd_state *state, wd_bytes world);

/* Adds those that the mail of format 1 shows, which kept no contacts. */
void wd_contacts_open(wd_state *state);

/* Outside any `begin`: forgets the oldest, if there are too many. */
void wd_contacts_trim(wd_state *state);

/* A world's past, by the order of its system records or by its tick. What is zero does not count.
 */
typedef struct wd_since {
    uint64_t order, tick;
    const char *words;        /* for the message, such as " since that point" */
    const wd_string_map *but; /* worlds to pass over, or NULL */
} wd_since;

/* Fails with WD_CONFLICT, naming the worlds that it has exchanged mail with since then. */
bool wd_contacts_check(const wd_state *state, wd_since since, wd_error *error);

/* Puts an entry whose value is the first tick that shows what is being done now. */
void wd_stamp_put(wd_state *state, wd_namespace space, wd_bytes key);
uint64_t wd_stamp_tick(const wd_entry *entry);

/* The entries of the outbox and the inbox, oldest first, and the other world that one is about.
 * Free the vector. */
wd_entries wd_mail_list(const wd_state *state);
wd_bytes wd_mail_peer(const wd_entry *entry);
void wd_mail_forget_if_temporary(wd_state *state, wd_bytes sender);

/* Removes the letters for the worlds that `includes` has, and what is known of theirs. */
void wd_mail_remove(wd_state *state, bool (*includes)(const void *context, wd_bytes world),
                    const void *context);

#endif
