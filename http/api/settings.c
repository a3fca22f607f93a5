/* The broker's settings. Loop thread. */
#include "admin/settings/settings.h"

#include "admin/settings/stored_settings.h"
#include "base/fields.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/server/precondition.h"

static json_t *value_json(const struct setting *setting, const struct settings *settings)
{
	struct buffer value = {0};

	setting_add_value(setting, settings, &value);

	json_t *json = output_text(buffer_slice(&value));

	buffer_free(&value);
	return json;
}

static json_t *reset_value_json(const struct admin *admin, const struct setting *setting)
{
	return admin->cluster && setting_is_shared(setting)
		       ? json_string(setting->default_text)
		       : value_json(setting, &admin->stored->layers.configured);
}

/* `next` is what a restart would put in force. */
static json_t *setting_json(const struct admin *admin, const struct setting *setting,
			    const struct settings *next)
{
	static const char *const truths[] = {"true", "false", NULL};
	const struct settings *configured = &admin->stored->layers.configured;
	enum setting_source source = setting_source(setting, next);
	json_t *json =
		json_pack("{s:s, s:o, s:s, s:s, s:b, s:b, s:b}", "key", setting->key, "value",
			  value_json(setting, admin->settings), "source",
			  setting_source_names[source], "default", setting->default_text, "live",
			  setting->live, "changeable", setting_can_be_stored(setting), "shared",
			  admin->cluster && setting_is_shared(setting));

	output_set(json, "after_restart",
		   setting_differs(setting, next, admin->settings) ? value_json(setting, next)
								   : json_null());
	output_set(json, "after_reset",
		   source == FROM_STORED ? reset_value_json(admin, setting) : json_null());
	output_set(json, "overrides",
		   setting_is_overridden(setting, configured, next)
			   ? value_json(setting, configured)
			   : json_null());
	output_set(json, "choices",
		   output_words(setting->type == SETTING_BOOLEAN ? truths : setting->choices));
	output_set(json, "help", json_string(setting->help));
	return json;
}

static void list_settings(struct exchange *exchange)
{
	const struct admin *admin = exchange->op.admin;
	json_t *items = json_array();
	struct settings next;

	stored_settings_resolve(admin, &admin->stored->layers, &next);
	each_setting(setting)
		json_array_append_new(items, setting_json(admin, setting, &next));
	settings_free(&next);
	reply_paged(exchange, output_page(items, json_null()));
}

static bool changes_only_this_node(const struct admin *admin, struct slice changes)
{
	return admin->cluster && changes.length && !admin_shares_settings(admin, changes);
}

static void change_settings(struct exchange *exchange)
{
	struct buffer changes = {0};

	input_properties(&exchange->fields, &changes);
	if (exchange->fault.code == STATUS_OK && precondition_is_given(exchange) &&
	    changes_only_this_node(exchange->op.admin, buffer_slice(&changes)))
		status_set(&exchange->fault, STATUS_UNSUPPORTED,
			   "In a cluster, the ETag covers only the settings that all nodes share; "
			   "change a node's own settings without If-Match or If-None-Match.");
	if (exchange_input_is_valid(exchange))
		admin_change_settings(exchange_admin_op(exchange, list_settings),
				      buffer_slice(&changes));
	buffer_free(&changes);
}

/*
 * The main slot's owner changes the shared settings. The node that is asked changes its own.
 */
static int find_settings_owner(const struct exchange *exchange)
{
	struct status fault = {0};
	struct input fields =
		input_of(input_parse(buffer_slice(&exchange->body), "body", &fault), "", &fault);
	struct buffer changes = {0};

	input_properties(&fields, &changes);

	bool is_shared = admin_shares_settings(exchange->op.admin, buffer_slice(&changes));

	buffer_free(&changes);
	json_decref(fields.object);
	return is_shared ? owner_of_slot(exchange, MAIN_SLOT) : owner_this_node(exchange);
}

static const struct route_owner settings_owner = {.find = find_settings_owner, .reads_body = true};

/*
 * Covers the stored values, which are all that a request can overwrite. In a cluster it leaves out
 * the node's own, so that every node has the same tag.
 */
static bool settings_etag(const struct exchange *exchange, struct buffer *configuration)
{
	const struct admin *admin = exchange->op.admin;
	const struct settings *stored = &admin->stored->layers.stored;
	struct buffer value = {0};

	each_setting(setting) {
		if (setting_source(setting, stored) != FROM_STORED ||
		    (admin->cluster && !setting_is_shared(setting)))
			continue;
		value.length = 0;
		setting_add_value(setting, stored, &value);
		fields_add_sized(configuration, slice_of(setting->key));
		fields_add_sized(configuration, buffer_slice(&value));
	}
	buffer_free(&value);
	return true;
}

static const struct shape shapes[] = {
	{"SettingSource", .words = setting_source_names},
	{"Setting",
	 .fields = "key:string value:string source:SettingSource default:string live:boolean "
		   "changeable:boolean shared:boolean after_restart:string? after_reset:string? "
		   "overrides:string? choices:[]string? help:string"},
};

static const struct http_route routes[] = {
	{"GET", "settings", list_settings, ADMIN,
	 .summary = "List the settings in force, with their sources.", .parameters = PAGED,
	 .item = "Setting", .etag = settings_etag},
	{"PATCH", "settings", change_settings, ADMIN,
	 .summary = "Store settings, all or none. A setting that is not live takes effect at "
		    "the next restart. Null removes the stored value.",
	 .body = "{}any", .item = "Setting", .audited = true, .owner = &settings_owner,
	 .etag = settings_etag},
};

const struct http_resource settings_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
