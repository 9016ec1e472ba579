#ifndef WEB_MEDIA_TYPE_H
#define WEB_MEDIA_TYPE_H

/* The Content-Type for a file, by how its name ends. */
const char *wd_media_type(const char *path);

#endif
