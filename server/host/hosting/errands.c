/* A world's errands and its incoming mail, on its shard's thread. */
#include "hosting/hosted_state.h"
#include "protocol/pack.h"

/* `history` or `drop_label`, on one of libuv's threads. */
typedef struct reading {
    wd_trip trip; /* first, so that it is freed as one */
    uv_work_t work;
} reading;

/* Mail travels as a copy, so that a `restore` need not wait for a receiver that is stuck. */
typedef struct mailing {
    wd_trip trip; /* first, so that it is freed as one */
    wd_host_request copy;
    wd_buffer receiver, letters;
    const wd_host_request *original;
    uint64_t engine_number;
} mailing;

static void finish(const wd_trip *trip, const wd_host_request *errand) {
    wd_engine_finish_host_request(trip->from->engine, errand, wd_buffer_bytes(&trip->result),
                                  trip->error.code == WD_OK ? NULL : &trip->error);
}

static void free_trip(wd_trip *trip) {
    trip->from->trip_count--;
    wd_hosted_touch(trip->from);
    wd_buffer_free(&trip->result);
    free(trip);
}

static void arrive(void *context) {
    wd_trip *trip = context;
    finish(trip, trip->errand);
    free_trip(trip);
}

/* A later engine has inherited the letters and sends them again, and gets its own receipt. */
static void on_receipt(void *context) {
    mailing *sent = context;
    if (sent->engine_number == sent->trip.from->engine_number) {
        finish(&sent->trip, sent->original);
    }
    sent->trip.from->mail_trip_count--;
    wd_buffer_free(&sent->receiver);
    wd_buffer_free(&sent->letters);
    free_trip(&sent->trip);
}

static wd_trip set_out(wd_hosted *world, const wd_host_request *errand) {
    world->trip_count++;
    return (wd_trip){.errand = errand, .from = world, .home = world->mailbox, .arrive = arrive};
}

static void send_mail(wd_hosted *world, const wd_host_request *errand) {
    mailing *sent = WD_NEW(mailing);
    wd_buffer_printf(&sent->receiver, "%s", errand->world);
    wd_buffer_append(&sent->letters, errand->bytes.data, errand->bytes.size);
    sent->copy = (wd_host_request){.kind = WD_HOST_REQUEST_MAIL,
                                   .world = (const char *)sent->receiver.data,
                                   .bytes = wd_buffer_bytes(&sent->letters)};
    sent->original = errand;
    sent->engine_number = world->engine_number;
    sent->trip = set_out(world, &sent->copy);
    sent->trip.arrive = on_receipt;
    world->mail_trip_count++;
    world->def.grounds->send(world->def.listing, &sent->trip);
}

static void list_history(const wd_hosted *world, wd_buffer *out, wd_error *error) {
    wd_points points = {0};
    if (world->def.wish.temporary ||
        wd_depot_points(world->def.grounds->depot, wd_hosted_name(world), &points, error)) {
        wd_pack_array(out, points.count);
        for (size_t i = 0; i < points.count; i++) {
            wd_pack_map(out, 4);
            wd_pack_text(out, "tick");
            wd_pack_uint(out, points.items[i].tick);
            wd_pack_text(out, "label");
            wd_pack_text(out, points.items[i].label);
            wd_pack_text(out, "unix_seconds");
            wd_pack_uint(out, points.items[i].unix_seconds);
            wd_pack_text(out, "bytes");
            wd_pack_uint(out, points.items[i].bytes);
        }
    }
    wd_points_free(&points);
}

static void use_points(uv_work_t *work) {
    wd_trip *trip = work->data;
    const wd_store_job *job = &trip->from->job;
    if (trip->errand->method == WD_METHOD_history) {
        list_history(trip->from, &trip->result, &trip->error);
    } else {
        wd_depot_delete_point(job->depot, job->name, job->tenure, trip->errand->label,
                              &trip->error);
    }
}

static void on_read(uv_work_t *work, int status) {
    (void)status;
    arrive(work->data);
}

void wd_errands_take(wd_hosted *world) {
    for (const wd_host_request *errand; (errand = wd_engine_take_host_request(world->engine));) {
        if (errand->present) {
            wd_succession_begin(world, errand, NULL, NULL);
        } else if (errand->kind == WD_HOST_REQUEST_MAIL) {
            send_mail(world, errand);
        } else if (errand->kind == WD_HOST_REQUEST_METHOD &&
                   (errand->method == WD_METHOD_history ||
                    errand->method == WD_METHOD_drop_label)) {
            reading *job = WD_NEW(reading);
            job->trip = set_out(world, errand);
            job->work.data = &job->trip;
            WD_CHECK(uv_queue_work(world->job.loop, &job->work, use_points, on_read) == 0);
        } else {
            wd_trip *trip = WD_NEW(wd_trip);
            *trip = set_out(world, errand);
            world->def.grounds->send(world->def.listing, trip);
        }
    }
}

static void send_back(const wd_hosted *world, wd_trip *trip) {
    bool never_was = !world->def.is_stored && !world->started && !world->stopping;
    if (never_was || world->erasure >= WD_WAS_ERASED) {
        wd_fail_named(&trip->error, WD_NOT_FOUND, "world", wd_bytes_of(wd_hosted_name(world)),
                      "there is no world '%s'", wd_hosted_name(world));
    } else {
        wd_fail(&trip->error, WD_STORAGE_ERROR, "the world %s is not open", wd_hosted_name(world));
    }
    wd_trip_end(trip);
}

/* Mail waits only in a world that has no errands of its own out, so that no two wait for each
 * other. */
void wd_hosted_deliver(void *context) {
    wd_trip *trip = context;
    wd_hosted *world = trip->to;
    if (world->state == WD_HOSTED_LOADING && !world->degraded) {
        wd_vector_push(&world->early_mail, trip);
    } else if (world->state == WD_HOSTED_RUNNING && !world->degraded && !world->stopping) {
        wd_engine_accept_mail(world->engine, trip->errand->bytes, trip);
        wd_hosted_touch(world);
    } else {
        send_back(world, trip);
    }
}

void wd_errands_settle_mail(wd_hosted *world) {
    if (world->state == WD_HOSTED_LOADING) {
        return;
    }
    for (size_t i = 0; i < world->early_mail.count; i++) {
        wd_hosted_deliver(world->early_mail.items[i]);
    }
    world->early_mail.count = 0;
    bool delivered;
    for (wd_trip *trip;
         world->engine && (trip = wd_engine_take_receipt(world->engine, &delivered));) {
        if (delivered) {
            wd_trip_end(trip);
        } else {
            send_back(world, trip);
        }
    }
}
