/* The methods that need no world, from a connection that has joined none, and in a cluster the
 * question of where a world is. */
#include "connections/connection_state.h"
#include "protocol/message.h"

typedef struct question {
    wd_trip trip; /* first, so that it leads back here */
    wd_host_request errand;
    wd_buffer message;
    size_t held_bytes; /* of a message that stays in the input while its world is located */
    wd_connection *connection;
} question;

static void send_answer(const question *asked) {
    wd_connection *connection = asked->connection;
    wd_buffer *reply = &connection->crowd->replies;
    wd_message message;
    reply->size = 0;
    if (asked->trip.error.code != WD_OK) {
        wd_lobby_refuse(wd_buffer_bytes(&asked->message), &asked->trip.error, reply);
    } else if (wd_message_peek(wd_buffer_bytes(&asked->message), &message) && message.has_id) {
        wd_pack_result_head(reply, message.id);
        wd_pack_packed(reply, wd_buffer_bytes(&asked->trip.result));
    }
    wd_link_send(&connection->link, wd_buffer_bytes(reply));
}

static void turn_away(question *asked) {
    wd_connection *connection = asked->connection;
    wd_crowd *crowd = connection->crowd;
    wd_error *error = &asked->trip.error;
    crowd->replies.size = 0;
    bool stays = wd_lobby_turn_away(&connection->lobby, &crowd->reception->rules, &connection->held,
                                    asked->held_bytes, wd_buffer_bytes(&asked->trip.result),
                                    &crowd->replies, error);
    wd_link_send(&connection->link, wd_buffer_bytes(&crowd->replies));
    if (!stays) {
        wd_connection_begin_closing(connection, wd_code_name(error->code), error->message);
    }
}

static void on_answered(void *trip) {
    question *asked = trip;
    wd_connection *connection = asked->connection;
    if (connection->phase == WD_ASKING) {
        wd_connection_enter(connection, WD_GREETING);
        if (!asked->held_bytes) {
            send_answer(asked);
        } else if (asked->trip.error.code != WD_OK) {
            turn_away(asked);
        }
        wd_greeting_advance(connection);
        wd_connection_settle(connection);
    }
    wd_connection_unhold(connection);
    wd_buffer_free(&asked->trip.result);
    wd_buffer_free(&asked->message);
    free((void *)asked->errand.bytes.data);
    free(asked);
}

void wd_question_ask(wd_connection *connection, const wd_lobby_outcome *outcome) {
    const wd_reception *reception = connection->crowd->reception;
    question *asked = WD_NEW(question);
    asked->connection = connection;
    asked->errand =
        (wd_host_request){.method = outcome->method, .bytes = wd_buffer_bytes(&outcome->args)};
    asked->trip = (wd_trip){
        .errand = &asked->errand, .home = connection->crowd->mailbox, .arrive = on_answered};
    if (outcome->method == WD_METHOD_join) {
        asked->errand.world = asked->errand.bytes.data;
        asked->held_bytes = outcome->size_bytes;
    } else {
        wd_buffer_append(&asked->message, connection->held.data, outcome->size_bytes);
        wd_buffer_consume(&connection->held, outcome->size_bytes);
    }
    connection->holds++;
    wd_connection_enter(connection, WD_ASKING);
    reception->ask(reception->rules.context, &asked->trip);
}
