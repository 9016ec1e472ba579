/* Generated from protocol/api.json by `./dev generate`. Do not edit. */
/* clang-format off */
#ifndef CLI_METHOD_PARAMETERS_H
#define CLI_METHOD_PARAMETERS_H

#define WD_PARAMETER_Query_all {.name = "all", WD_TAKES_LIST, "A,B", "It has each of these components or tags", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_Query_any {.name = "any", WD_TAKES_LIST, "A,B", "It has at least one of these", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_Query_none {.name = "none", WD_TAKES_LIST, "A,B", "It has none of these", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_Query_where {.name = "where", WD_TAKES_CONDITION, "TEST", "Such as 'Health.value<50', with = != < <= > >=", .completes = WD_COMPLETES_PATHS}
#define WD_PARAMETER_Query_near {.name = "near", WD_TAKES_PLACE, "PLACE", "Such as 'Position 5 at 10,20' or 'Position 5 of ENTITY'", .completes = WD_COMPLETES_COMPONENTS}
#define WD_QUERY_PARAMETERS WD_PARAMETERS(WD_PARAMETER_Query_all, WD_PARAMETER_Query_any, WD_PARAMETER_Query_none, WD_PARAMETER_Query_where, WD_PARAMETER_Query_near)

#define WD_PARAMETER_define_type_name {.name = "name", WD_TAKES_TEXT, "NAME", "The type's name"}
#define WD_PARAMETER_define_type_fields {.name = "fields", WD_TAKES_JSON, "JSON", "Such as '{x: \"f32\", y: \"f32\"}'"}
#define WD_PARAMETER_define_type_was {.name = "was", WD_TAKES_JSON, "JSON", "Fields to rename, as '{new: \"old\"}'"}
#define WD_PARAMETER_define_type_drop {.name = "drop", WD_TAKES_LIST, "A,B", "Fields to discard"}
#define WD_PARAMETER_register_name {.name = "name", WD_TAKES_TEXT, "NAME", "The component's name"}
#define WD_PARAMETER_register_type {.name = "type", WD_TAKES_JSON, "TYPE", "Such as f32, Vec2 or '{value: \"i32\"}'; '{}' makes a tag", .completes = WD_COMPLETES_TYPES}
#define WD_PARAMETER_register_default {.name = "default", WD_TAKES_JSON, "JSON", "What a new one holds"}
#define WD_PARAMETER_register_schema_id {.name = "schema_id", WD_TAKES_NUMBER, "N", "The same one under a new name renames the component"}
#define WD_PARAMETER_register_unique {.name = "unique", WD_TAKES_NOTHING, "", "At most one entity may hold it"}
#define WD_PARAMETER_register_index {.name = "index", WD_TAKES_LIST, "A,B", "Fields to look up by equality without a scan"}
#define WD_PARAMETER_register_offset {.name = "offset", WD_TAKES_JSON, "COMPONENT", "A child's value is its parent's plus this component", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_register_route {.name = "route", WD_TAKES_TEXT, "ROUTE", "Which of a visitor's callbacks it takes"}
#define WD_PARAMETER_register_precision {.name = "precision", WD_TAKES_NUMBER, "STEP", "What packed deltas may round its floats to"}
#define WD_PARAMETER_register_read {.name = "read", WD_TAKES_TEXT, "all|owner|group|server", "Which players see it"}
#define WD_PARAMETER_register_write {.name = "write", WD_TAKES_TEXT, "server|owner", "Who may set it"}
#define WD_PARAMETER_register_save {.name = "save", WD_TAKES_TEXT, "commit|snapshot|never", "When what systems write is saved"}
#define WD_PARAMETER_register_was {.name = "was", WD_TAKES_JSON, "JSON", "Fields to rename, as '{new: \"old\"}'"}
#define WD_PARAMETER_register_drop {.name = "drop", WD_TAKES_LIST, "A,B", "Fields to discard"}
#define WD_PARAMETER_unregister_component {.name = "component", WD_TAKES_JSON, "NAME", "Its name or id", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_create_values {.name = "values", WD_TAKES_LIST, "JSON", "Such as '{Position: {x: 1}, Goblin: true}', or Position,Goblin", .completes = WD_COMPLETES_COMPONENTS, .is_optional = true, .if_absent = "{}"}
#define WD_PARAMETER_create_prefab {.name = "prefab", WD_TAKES_TEXT, "NAME", "Start from one of the game's prefabs"}
#define WD_PARAMETER_create_parent {.name = "parent", WD_TAKES_NUMBER, "ID", "The parent's id"}
#define WD_PARAMETER_create_name {.name = "name", WD_TAKES_TEXT, "NAME", "Its name under that parent"}
#define WD_PARAMETER_create_owner {.name = "owner", WD_TAKES_TEXT, "IDENTITY", "The player who owns it"}
#define WD_PARAMETER_create_count {.name = "count", WD_TAKES_NUMBER, "N", "Make this many, and give a list"}
#define WD_PARAMETER_add_target {.name = "target", WD_TAKES_TARGET, "TARGET", "An entity, several (1,2,3), or a query as JSON"}
#define WD_PARAMETER_add_values {.name = "values", WD_TAKES_LIST, "JSON", "Such as '{Position: {x: 1}, Goblin: true}', or Position,Goblin", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_set_target {.name = "target", WD_TAKES_TARGET, "TARGET", "An entity, several (1,2,3), or a query as JSON"}
#define WD_PARAMETER_set_values {.name = "values", WD_TAKES_LIST, "JSON", "Such as '{Position: {x: 1}, Goblin: true}', or Position,Goblin", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_remove_target {.name = "target", WD_TAKES_TARGET, "TARGET", "An entity, several (1,2,3), or a query as JSON"}
#define WD_PARAMETER_remove_components {.name = "components", WD_TAKES_LIST, "A,B", "The components to remove", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_destroy_target {.name = "target", WD_TAKES_TARGET, "TARGET", "An entity, several (1,2,3), or a query as JSON"}
#define WD_PARAMETER_get_entity {.name = "entity", WD_TAKES_NUMBER, "ID", "An entity's id"}
#define WD_PARAMETER_get_components {.name = "components", WD_TAKES_LIST, "A,B", "Only these components", .completes = WD_COMPLETES_COMPONENTS, .is_optional = true}
#define WD_PARAMETER_has_entity {.name = "entity", WD_TAKES_NUMBER, "ID", "An entity's id"}
#define WD_PARAMETER_has_components {.name = "components", WD_TAKES_LIST, "A,B", "The components that it must have", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_query_query {.name = "query", WD_TAKES_QUERY, "JSON", "A query as JSON, in place of the options below", .is_optional = true, .if_absent = "{}"}
#define WD_PARAMETER_query_select {.name = "select", WD_TAKES_LIST, "A,B", "Only these components", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_query_order {.name = "order", WD_TAKES_TEXT, "PATH", "Such as Health.value, -Health.value or @distance", .completes = WD_COMPLETES_PATHS}
#define WD_PARAMETER_query_limit {.name = "limit", WD_TAKES_NUMBER, "N", "At most this many"}
#define WD_PARAMETER_query_after {.name = "after", WD_TAKES_JSON, "CURSOR", "Go on from an earlier page's next"}
#define WD_PARAMETER_count_query {.name = "query", WD_TAKES_QUERY, "JSON", "A query as JSON, in place of the options below", .is_optional = true, .if_absent = "{}"}
#define WD_PARAMETER_batch_ops {.name = "ops", WD_TAKES_JSON, "JSON", "Such as '[[\"create\", [{}]], [\"set\", [-1, {Name: \"Ann\"}]]]'"}
#define WD_PARAMETER_batch_key {.name = "key", WD_TAKES_TEXT, "TEXT", "The same key again gives the first result and does nothing"}
#define WD_PARAMETER_batch_key_seconds {.name = "key_seconds", WD_TAKES_NUMBER, "N", "How long the key is kept (600)"}
#define WD_PARAMETER_expect_entity {.name = "entity", WD_TAKES_NUMBER, "ID", "An entity's id"}
#define WD_PARAMETER_expect_values {.name = "values", WD_TAKES_LIST, "JSON", "Such as '{Position: {x: 1}, Goblin: true}', or Position,Goblin", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_attach_child {.name = "child", WD_TAKES_NUMBER, "ID", "The child's id"}
#define WD_PARAMETER_attach_parent {.name = "parent", WD_TAKES_NUMBER, "ID", "The parent's id"}
#define WD_PARAMETER_attach_name {.name = "name", WD_TAKES_TEXT, "NAME", "The child's name under that parent", .is_optional = true}
#define WD_PARAMETER_detach_child {.name = "child", WD_TAKES_NUMBER, "ID", "The child's id"}
#define WD_PARAMETER_family_entity {.name = "entity", WD_TAKES_NUMBER, "ID", "An entity's id"}
#define WD_PARAMETER_visit_visitor {.name = "visitor", WD_TAKES_TEXT, "NAME", "describe, stats, reset, or one of the game's"}
#define WD_PARAMETER_visit_components {.name = "components", WD_TAKES_LIST, "A,B", "The components to visit", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_visit_target {.name = "target", WD_TAKES_TARGET, "TARGET", "An entity, several (1,2,3), or a query as JSON"}
#define WD_PARAMETER_visit_args {.name = "args", WD_TAKES_JSON, "JSON", "For the visitor"}
#define WD_PARAMETER_visit_strict {.name = "strict", WD_TAKES_NOTHING, "", "Fail on a component that cannot be visited"}
#define WD_PARAMETER_call_command {.name = "command", WD_TAKES_TEXT, "NAME", "One of those that 'worldctl schema' lists", .completes = WD_COMPLETES_COMMANDS}
#define WD_PARAMETER_call_args {.name = "args", WD_TAKES_JSON, "JSON", "The command's arguments", .completes = WD_COMPLETES_COMMAND_ARGS, .is_optional = true}
#define WD_PARAMETER_call_seq {.name = "seq", WD_TAKES_NUMBER, "N", "An input number, which deltas echo"}
#define WD_PARAMETER_call_key {.name = "key", WD_TAKES_TEXT, "TEXT", "The same key again gives the first result and does nothing"}
#define WD_PARAMETER_call_key_seconds {.name = "key_seconds", WD_TAKES_NUMBER, "N", "How long the key is kept (600)"}
#define WD_PARAMETER_send_entity {.name = "entity", WD_TAKES_NUMBER, "ID", "An entity's id"}
#define WD_PARAMETER_send_message {.name = "message", WD_TAKES_TEXT, "NAME", "The message's name"}
#define WD_PARAMETER_send_payload {.name = "payload", WD_TAKES_JSON, "JSON", "What the message carries", .is_optional = true}
#define WD_PARAMETER_send_seconds {.name = "seconds", WD_TAKES_NUMBER, "N", "Deliver it after this much simulated time"}
#define WD_PARAMETER_send_at {.name = "at", WD_TAKES_NUMBER, "UNIX_SECONDS", "Deliver it at this Unix time"}
#define WD_PARAMETER_send_timer {.name = "timer", WD_TAKES_TEXT, "NAME", "Name it, in place of the entity's pending timer of that name"}
#define WD_PARAMETER_cancel_entity {.name = "entity", WD_TAKES_NUMBER, "ID", "An entity's id"}
#define WD_PARAMETER_cancel_timer {.name = "timer", WD_TAKES_TEXT, "NAME", "The timer's name"}
#define WD_PARAMETER_interact_interactor {.name = "interactor", WD_TAKES_NUMBER, "ID", "The entity that acts"}
#define WD_PARAMETER_interact_interacted {.name = "interacted", WD_TAKES_JSON, "JSON", "The entity that holds the interactions"}
#define WD_PARAMETER_interact_using {.name = "using", WD_TAKES_JSON, "JSON", "Run these instead, as '{Name: config}'", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_join_world {.name = "world", WD_TAKES_TEXT, "NAME", "In the shell, later commands use it too", .completes = WD_COMPLETES_WORLDS}
#define WD_PARAMETER_join_token {.name = "token", WD_TAKES_TEXT, "JWT", "For a daemon with auth"}
#define WD_PARAMETER_join_args {.name = "args", WD_TAKES_JSON, "JSON", "For the game's on_connect"}
#define WD_PARAMETER_join_ack {.name = "ack", WD_TAKES_TEXT, "durable|applied", "With applied, replies do not wait for the disk"}
#define WD_PARAMETER_join_identity {.name = "identity", WD_TAKES_TEXT, "NAME", "Act as this player, on a daemon without auth"}
#define WD_PARAMETER_join_role {.name = "role", WD_TAKES_TEXT, "player|viewer|service|admin", "The role to act in, on a daemon without auth"}
#define WD_PARAMETER_step_n {.name = "n", WD_TAKES_NUMBER, "N", "How many (1)", .is_optional = true}
#define WD_PARAMETER_profile_seconds {.name = "seconds", WD_TAKES_NUMBER, "N", "How long to measure (5)"}
#define WD_PARAMETER_enable_system_name {.name = "name", WD_TAKES_TEXT, "NAME", "The system's name", .completes = WD_COMPLETES_SYSTEMS}
#define WD_PARAMETER_enable_system_on {.name = "on", WD_TAKES_JSON, "true|false", "Whether it runs: true or false"}
#define WD_PARAMETER_reload_dry_run {.name = "dry_run", WD_TAKES_NOTHING, "", "Only list what would change"}
#define WD_PARAMETER_reload_world_only {.name = "world_only", WD_TAKES_NOTHING, "", "Leave the game's other worlds as they are"}
#define WD_PARAMETER_snapshot_label {.name = "label", WD_TAKES_TEXT, "NAME", "Keep it under this label, for fork, restore and diff", .is_optional = true}
#define WD_PARAMETER_snapshot_all {.name = "all", WD_TAKES_NOTHING, "", "Save every stored world, as of one moment"}
#define WD_PARAMETER_snapshot_replace {.name = "replace", WD_TAKES_NOTHING, "", "Take the label from the point that has it"}
#define WD_PARAMETER_drop_label_label {.name = "label", WD_TAKES_TEXT, "NAME", "The kept point's label", .completes = WD_COMPLETES_LABELS}
#define WD_PARAMETER_subscribe_query {.name = "query", WD_TAKES_QUERY, "JSON", "A query as JSON, in place of the options below", .is_optional = true, .if_absent = "{}"}
#define WD_PARAMETER_subscribe_select {.name = "select", WD_TAKES_LIST, "A,B", "Only these components", .completes = WD_COMPLETES_COMPONENTS}
#define WD_PARAMETER_subscribe_rate {.name = "rate", WD_TAKES_NUMBER, "N", "At most this many deltas a second"}
#define WD_PARAMETER_subscribe_margin {.name = "margin", WD_TAKES_NUMBER, "N", "How far past the radius of near an entity stays"}
#define WD_PARAMETER_subscribe_format {.name = "format", WD_TAKES_TEXT, "plain|packed", "How deltas are sent"}
#define WD_PARAMETER_unsubscribe_id {.name = "id", WD_TAKES_NUMBER, "N", "What subscribe gave"}
#define WD_PARAMETER_kick_identity {.name = "identity", WD_TAKES_TEXT, "NAME", "One of those that 'worldctl clients' lists"}
#define WD_PARAMETER_kick_reason {.name = "reason", WD_TAKES_TEXT, "NAME", "What they are told", .is_optional = true}
#define WD_PARAMETER_logs_limit {.name = "limit", WD_TAKES_NUMBER, "N", "At most this many of the recent lines (100)"}
#define WD_PARAMETER_logs_after {.name = "after", WD_TAKES_NUMBER, "N", "Only lines after the one with this n"}
#define WD_PARAMETER_failures_limit {.name = "limit", WD_TAKES_NUMBER, "N", "At most this many"}
#define WD_PARAMETER_failures_after {.name = "after", WD_TAKES_NUMBER, "N", "Only those after the one with this id"}
#define WD_PARAMETER_retry_failures_ids {.name = "ids", WD_TAKES_IDS, "1,2|all", "Some of those that 'worldctl failures' lists, or all"}
#define WD_PARAMETER_drop_failures_ids {.name = "ids", WD_TAKES_IDS, "1,2|all", "Some of those that 'worldctl failures' lists, or all"}
#define WD_PARAMETER_fork_name {.name = "name", WD_TAKES_TEXT, "NAME", "The new world's name"}
#define WD_PARAMETER_fork_game {.name = "game", WD_TAKES_JSON, "true|false", "Whether it runs this world's game (true)"}
#define WD_PARAMETER_fork_temporary {.name = "temporary", WD_TAKES_NOTHING, "", "Keep it in memory only"}
#define WD_PARAMETER_fork_while_used {.name = "while_used", WD_TAKES_NOTHING, "", "Drop a temporary one when its last connection closes"}
#define WD_PARAMETER_fork_label {.name = "label", WD_TAKES_TEXT, "TEXT", "The kept point with this label", .completes = WD_COMPLETES_LABELS}
#define WD_PARAMETER_fork_tick {.name = "tick", WD_TAKES_NUMBER, "N", "The last kept point at or before this tick"}
#define WD_PARAMETER_restore_all {.name = "all", WD_TAKES_NOTHING, "", "Put every stored world back to a snapshot of them all"}
#define WD_PARAMETER_restore_force {.name = "force", WD_TAKES_NOTHING, "", "Even if mail may be lost or doubled"}
#define WD_PARAMETER_restore_reload {.name = "reload", WD_TAKES_NOTHING, "", "Open it with the game's files as they are now"}
#define WD_PARAMETER_restore_label {.name = "label", WD_TAKES_TEXT, "TEXT", "The kept point with this label", .completes = WD_COMPLETES_LABELS}
#define WD_PARAMETER_restore_tick {.name = "tick", WD_TAKES_NUMBER, "N", "The last kept point at or before this tick"}
#define WD_PARAMETER_export_after {.name = "after", WD_TAKES_JSON, "JSON", "Go on from an earlier page's next"}
#define WD_PARAMETER_import_records {.name = "records", WD_TAKES_JSON, "JSON", "The next records of the export"}
#define WD_PARAMETER_import_after {.name = "after", WD_TAKES_NUMBER, "N", "How many records were sent before"}
#define WD_PARAMETER_import_more {.name = "more", WD_TAKES_NOTHING, "", "Only stage these records, since more follow"}
#define WD_PARAMETER_import_force {.name = "force", WD_TAKES_NOTHING, "", "Even if the world has used its ids, or exchanged mail"}
#define WD_PARAMETER_import_create {.name = "create", WD_TAKES_TEXT, "NAME", "Make a new, paused world of this name instead"}
#define WD_PARAMETER_import_game {.name = "game", WD_TAKES_TEXT, "NAME", "The new world's game"}
#define WD_PARAMETER_backup_after {.name = "after", WD_TAKES_JSON, "JSON", "Go on from an earlier page's next"}
#define WD_PARAMETER_create_world_name {.name = "name", WD_TAKES_TEXT, "NAME", "The new world's name"}
#define WD_PARAMETER_create_world_game {.name = "game", WD_TAKES_TEXT, "NAME", "One of the daemon's games; none if left out"}
#define WD_PARAMETER_create_world_args {.name = "args", WD_TAKES_JSON, "JSON", "For the game's on_create"}
#define WD_PARAMETER_create_world_tick_rate {.name = "tick_rate", WD_TAKES_NUMBER, "HZ", "Ticks a second, in place of the game's"}
#define WD_PARAMETER_create_world_paused {.name = "paused", WD_TAKES_NOTHING, "", "Start it paused"}
#define WD_PARAMETER_create_world_temporary {.name = "temporary", WD_TAKES_NOTHING, "", "Keep it in memory only"}
#define WD_PARAMETER_drop_world_name {.name = "name", WD_TAKES_TEXT, "NAME", "The world's name", .completes = WD_COMPLETES_WORLDS}
#define WD_PARAMETER_move_name {.name = "name", WD_TAKES_TEXT, "NAME", "The world's name", .completes = WD_COMPLETES_WORLDS}
#define WD_PARAMETER_move_node {.name = "node", WD_TAKES_TEXT, "NAME", "Where to; the least loaded node if left out", .completes = WD_COMPLETES_NODES, .is_optional = true}
#define WD_PARAMETER_drain_node {.name = "node", WD_TAKES_TEXT, "NAME", "The node's address", .completes = WD_COMPLETES_NODES}
#define WD_PARAMETER_drain_on {.name = "on", WD_TAKES_JSON, "true|false", "With false, it takes worlds again", .is_optional = true}

#endif
