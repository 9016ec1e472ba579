/* Looking for damage in a data folder that no daemon is using. Nothing here changes a file. */
#ifndef CLI_INSPECTION_H
#define CLI_INSPECTION_H

#include "output/progress.h"
#include "persistence/check.h"

typedef struct wd_inspection {
    wd_folder *folder;
    const char *world;
    wd_points points;
    wd_points sound_points;   /* which borrow their labels from `points` */
    WD_VECTOR(char *) damage; /* a sentence for each fault */
} wd_inspection;

/* NULL unless it is there and holds a world. Free the names even then. */
wd_folder *wd_inspection_open_folder(const char *path, wd_store_names *names, wd_error *error);

wd_inspection wd_inspect(wd_folder *folder, const char *world, wd_progress *progress);
void wd_inspection_free(wd_inspection *look);

/* "the point at tick 9 labelled 'launch'" */
void wd_inspection_name_point(wd_buffer *out, uint64_t tick, const char *label);

#endif
