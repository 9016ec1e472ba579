/* The methods that need only the store. Any thread may call these; they block. */
#ifndef HOST_STORE_REQUESTS_H
#define HOST_STORE_REQUESTS_H

#include "engine/host_request.h"
#include "hosting/store_job.h"

/* `backup`. `args` is its packed list of arguments. */
bool wd_backup_serve(wd_backend *backend, wd_bytes args, wd_buffer *result, wd_error *error);

/* `history` or `drop_label`. The job only names the world's store, and may be running. */
void wd_points_serve(const wd_store_job *job, const wd_host_request *request, wd_buffer *result,
                     wd_error *error);

#endif
