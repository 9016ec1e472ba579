#ifndef SUPPORT_IMAGES_H
#define SUPPORT_IMAGES_H

#include "world/image.h"

/* Applies each record of an image to a world; false at the first that is damaged. */
static inline bool apply_image(wd_world *target, const wd_image *image) {
    for (size_t i = 0; i < wd_image_part_count(image); i++) {
        wd_reader in = wd_reader_of(wd_image_part(image, i));
        while (in.left) {
            uint32_t kind = wd_read_u32(&in);
            wd_reader record = wd_reader_of(wd_read_sized(&in));
            if (in.failed || !wd_image_apply(target, kind, &record)) {
                return false;
            }
        }
    }
    return true;
}

#endif
