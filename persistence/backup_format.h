/* A page of a backup: WD_SQLITE_FORMAT_VERSION, then records. Each is a kind and then its fields.
 * The version and kinds take 4 bytes, numbers 8, and names and data follow their size. */
#ifndef PERSISTENCE_BACKUP_FORMAT_H
#define PERSISTENCE_BACKUP_FORMAT_H

typedef enum wd_backup_record {
    WD_BACKUP_SECRET,  /* name, data */
    WD_BACKUP_STORE,   /* name. What follows is this store's */
    WD_BACKUP_POINT,   /* sequence, tick, unix_seconds, bytes, whether it has a label, label */
    WD_BACKUP_ROW,     /* id, part_count, tick, checksum, data */
    WD_BACKUP_WHOLE,   /* the store is complete */
    WD_BACKUP_DROPPED, /* the store was deleted meanwhile, so it is left out */
} wd_backup_record;

#endif
