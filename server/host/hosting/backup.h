/* The method `backup`. */
#ifndef HOST_BACKUP_H
#define HOST_BACKUP_H

#include "persistence/depot.h"

/* `args` is its packed list of arguments. Any thread may call this; it blocks. */
bool wd_backup_serve(wd_depot *depot, wd_bytes args, wd_buffer *result, wd_error *error);

#endif
