#include "query/prepared.h"

static wd_read_rule rule_of(const wd_state *state, wd_component component) {
    return wd_read_rule_of(state, wd_schema_component(state->schema, component));
}

static void note_needed(const wd_state *state, wd_component component,
                        wd_prepared_query *prepared) {
    static const int strictness[] = {
        [WD_READ_GROUP] = 1, [WD_READ_OWNER] = 2, [WD_READ_SERVER] = 3};
    wd_read_rule rule = rule_of(state, component);
    prepared->needs = strictness[rule] > strictness[prepared->needs] ? rule : prepared->needs;
    prepared->is_restricted |= rule != WD_READ_ALL;
}

static bool any_is_restricted(const wd_state *state, wd_terms terms) {
    for (size_t i = 0; i < terms.count; i++) {
        if (rule_of(state, terms.ids[i]) != WD_READ_ALL) {
            return true;
        }
    }
    return false;
}

void wd_prepared_query_finish(const wd_state *state, wd_prepared_query *prepared) {
    const wd_filter *filter = &prepared->filter;
    prepared->schema_version = state->schema->version;
    prepared->needs = WD_READ_ALL;
    prepared->is_restricted = prepared->has_restricted_choice =
        any_is_restricted(state, filter->any) || any_is_restricted(state, filter->none);
    for (size_t i = 0; i < filter->all.count; i++) {
        note_needed(state, filter->all.ids[i], prepared);
    }
    for (size_t i = 0; i < filter->where_count; i++) {
        note_needed(state, filter->where[i].path.component, prepared);
    }
    if (filter->near) {
        note_needed(state, filter->near->axes.component, prepared);
    }
}

void wd_prepared_query_release(wd_prepared_query *prepared) {
    for (size_t i = 0; i < prepared->filter.where_count; i++) {
        const wd_condition *condition = &prepared->filter.where[i];
        if (condition->value) {
            wd_value_release(condition->path.type, condition->value, 1);
        }
    }
}

void wd_prepared_query_free(wd_prepared_query *prepared) {
    if (prepared) {
        wd_prepared_query_release(prepared);
        wd_arena_free(&prepared->arena);
        free(prepared);
    }
}
