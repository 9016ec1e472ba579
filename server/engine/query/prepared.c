#include "query/prepared.h"

static wd_read_rule rule_of(const wd_state *state, wd_component component) {
    return wd_read_rule_of(state, wd_schema_component(state->schema, component));
}

static void note_needed(const wd_state *state, wd_component component,
                        wd_prepared_query *selection) {
    static const int strictness[] = {
        [WD_READ_GROUP] = 1, [WD_READ_OWNER] = 2, [WD_READ_SERVER] = 3};
    wd_read_rule rule = rule_of(state, component);
    selection->needs = strictness[rule] > strictness[selection->needs] ? rule : selection->needs;
    selection->is_restricted |= rule != WD_READ_ALL;
}

static bool any_is_restricted(const wd_state *state, wd_terms terms) {
    for (size_t i = 0; i < terms.count; i++) {
        if (rule_of(state, terms.ids[i]) != WD_READ_ALL) {
            return true;
        }
    }
    return false;
}

void wd_prepared_query_finish(const wd_state *state, wd_prepared_query *selection) {
    const wd_filter *filter = &selection->filter;
    selection->schema_version = state->schema->version;
    selection->needs = WD_READ_ALL;
    selection->is_restricted = selection->has_restricted_choice =
        any_is_restricted(state, filter->any) || any_is_restricted(state, filter->none);
    for (size_t i = 0; i < filter->all.count; i++) {
        note_needed(state, filter->all.ids[i], selection);
    }
    for (size_t i = 0; i < filter->where_count; i++) {
        note_needed(state, filter->where[i].path.component, selection);
    }
    if (filter->near) {
        note_needed(state, filter->near->axes.component, selection);
    }
}

void wd_prepared_query_release(wd_prepared_query *selection) {
    for (size_t i = 0; i < selection->filter.where_count; i++) {
        const wd_condition *condition = &selection->filter.where[i];
        if (condition->value) {
            wd_value_release(condition->path.type, condition->value, 1);
        }
    }
}

void wd_prepared_query_free(wd_prepared_query *selection) {
    if (selection) {
        wd_prepared_query_release(selection);
        wd_arena_free(&selection->arena);
        free(selection);
    }
}
