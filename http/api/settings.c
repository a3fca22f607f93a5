/* Routes for the settings, and for the certificates that they name. */
#include "admin/settings/settings.h"

#include "admin/settings/stored_settings.h"
#include "format/keywords.h"
#include "http/api/handlers.h"
#include "http/json/output.h"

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

void list_settings(struct exchange *exchange)
{
	const struct admin *admin = exchange->call.admin;
	json_t *items = json_array();
	struct settings next;

	stored_settings_resolve(admin, &admin->stored->layers, &next);
	each_setting(setting)
		json_array_append_new(items, setting_json(admin, setting, &next));
	settings_free(&next);
	reply_paged(exchange, output_page(items, json_null()));
}

void change_settings(struct exchange *exchange)
{
	struct buffer changes = {0};

	input_properties(&exchange->fields, &changes);
	if (exchange_input_is_valid(exchange))
		admin_change_settings(exchange_call(exchange, list_settings),
				      buffer_slice(&changes));
	buffer_free(&changes);
}

static json_t *keys_json(const struct buffer *list)
{
	struct slice rest = buffer_slice(list);
	json_t *keys = json_array();

	for (struct slice key; keywords_next(&rest, &key);)
		json_array_append_new(keys, output_text(key));
	return keys;
}

static void reply_report(struct exchange *exchange)
{
	const struct reload_report *report = exchange->work;

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:o, s:o, s:o}", "changed", keys_json(&report->changed),
			     "needs_restart", keys_json(&report->needs_restart), "overridden",
			     keys_json(&report->overridden)));
}

static void drop_report(void *report)
{
	reload_report_free(report);
}

void reload_broker(struct exchange *exchange)
{
	admin_reload(exchange_call(exchange, reply_report),
		     exchange_new_state(exchange, sizeof(struct reload_report), drop_report));
}

/* Takes the text out of the buffer. */
static void set_text(json_t *object, const char *name, struct buffer *text)
{
	output_set(object, name, output_text(buffer_slice(text)));
	buffer_free(text);
}

static json_t *certificate_json(const X509 *certificate, const char *use, const char *path,
				bool generated)
{
	json_t *json = json_pack("{s:s, s:o, s:b, s:o, s:o}", "use", use, "file",
				 output_text(slice_of(path)), "generated", generated, "starts_at",
				 output_time(certificate_start_ms(certificate)), "expires_at",
				 output_time(certificate_end_ms(certificate)));
	struct buffer text = {0};

	certificate_add_name(&text, X509_get_subject_name(certificate));
	set_text(json, "subject", &text);
	certificate_add_name(&text, X509_get_issuer_name(certificate));
	set_text(json, "issuer", &text);
	certificate_add_hosts(&text, certificate);
	set_text(json, "hosts", &text);
	certificate_add_fingerprint(&text, certificate);
	set_text(json, "fingerprint", &text);
	return json;
}

void list_certificates(struct exchange *exchange)
{
	const struct admin *admin = exchange->call.admin;
	const struct certificates *all = admin->certificates;
	json_t *items = json_array();

	for (size_t i = 0; all && i < all->own.certificates.count; i++)
		json_array_append_new(items, certificate_json(all->own.certificates.items[i],
							      i ? "chain" : "broker",
							      all->path.text, all->generated));
	for (size_t i = 0; all && i < all->client_authorities.certificates.count; i++)
		json_array_append_new(
			items,
			certificate_json(all->client_authorities.certificates.items[i], "client_ca",
					 admin->settings->tls_client_ca, false));
	reply_paged(exchange, output_page(items, json_null()));
}

void show_authority(struct exchange *exchange)
{
	const struct certificates *certificates = exchange->call.admin->certificates;
	struct buffer text = {0};

	if (!certificates)
		status_set(&exchange->fault, STATUS_NOT_FOUND,
			   "TLS is off; set listen.messaging_tls or listen.https, and restart.");
	if (!exchange_input_is_valid(exchange))
		return;
	certificates_add_anchor(&text, certificates);
	reply_bytes(exchange, MHD_HTTP_OK, "application/x-pem-file", buffer_slice(&text));
	buffer_free(&text);
}
