/* Writing to other worlds. A letter waits in the outbox until its tick is on disk. */
#ifndef ENGINE_OPS_MAIL_H
#define ENGINE_OPS_MAIL_H

#include "ops/ops.h"
#include "state/letter.h"

/* `args` are packed, in their one form. */
bool wd_op_post(wd_ops *ops, wd_bytes world, wd_bytes command, wd_bytes args, wd_error *error);

/* `args` is the packed list of the method's arguments, for the host. It goes as a letter to that
 * world, so that those posted after it find the world there. */
bool wd_op_create_world(wd_ops *ops, wd_bytes world, wd_bytes args, wd_error *error);
bool wd_op_close(wd_ops *ops, wd_error *error);

/* Puts a letter in the outbox as it is. */
void wd_mail_put(wd_ops *ops, const wd_letter *letter);

/* In a postmark a migration is a hash of its name, with this bit set if it rewrites mail. */
enum { WD_REWRITES_MAIL = 1 };

static inline uint32_t wd_migration_code(wd_bytes name) {
    return (uint32_t)wd_records_group_of(name, 0) & ~(uint32_t)WD_REWRITES_MAIL;
}

/* For a letter that is written now. It points into the scratch arena. */
wd_postmark wd_postmark_now(const wd_ops *ops);

#endif
