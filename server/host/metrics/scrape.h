/* Answering GET /metrics. */
#ifndef HOST_SCRAPE_H
#define HOST_SCRAPE_H

#include "gate/auth.h"
#include "metrics/metrics.h"
#include "wire/http.h"

/* Appends a whole response. `auth` is NULL on a daemon without it. */
void wd_scrape_answer(wd_metrics *metrics, bool is_healthy, wd_bytes more, const wd_auth *auth,
                      const wd_http_request *request, wd_buffer *out);

#endif
