#include "admin/settings/settings.h"

#include "admin/accounts/accounts.h"
#include "admin/settings/stored_settings.h"
#include "base/text.h"
#include "broker/session/session_state.h"
#include "format/timestamp.h"

struct settings_change {
	struct admin *admin;
	struct list asker; /* its request, until that is abandoned */
	struct login test;
	/* For a reload, the configured settings as read anew; else the stored values to come. */
	struct settings layer;
	bool is_named[MAX_SETTINGS]; /* by the request, for each row of the table */
	struct settings wanted;
	struct certificates *certificates; /* NULL keeps those in force */
	bool is_reload;
	bool is_shared; /* it is for all nodes of the cluster */
	struct reload_report *report;
};

void admin_abandon_settings_change(struct admin *admin)
{
	struct settings_change *settings_change = admin->settings_change;

	if (!settings_change)
		return;
	login_abandon(&settings_change->test);
	settings_free(&settings_change->layer);
	settings_free(&settings_change->wanted);
	certificates_free(settings_change->certificates);
	free(settings_change);
	admin->settings_change = NULL;
}

static void add_key(struct buffer *list, const struct setting *setting)
{
	buffer_printf(list, "%s%s", list->length ? ", " : "", setting->key);
}

/* Another node's change can arrive while a directory is tried, so this runs again afterwards. */
static void resolve(struct settings_change *settings_change, struct setting_layers *layers)
{
	const struct setting_layers *present = &settings_change->admin->stored->layers;

	settings_copy(&layers->configured,
		      settings_change->is_reload ? &settings_change->layer : &present->configured);
	settings_copy(&layers->stored, &present->stored);
	each_setting(setting)
		if (settings_change->is_named[setting - setting_table])
			setting_copy(setting, &layers->stored, &settings_change->layer);
	settings_free(&settings_change->wanted);
	stored_settings_resolve(settings_change->admin, layers, &settings_change->wanted);
}

static void free_layers(struct setting_layers *layers)
{
	settings_free(&layers->configured);
	settings_free(&layers->stored);
}

static void add_assignment(struct buffer *list, const struct setting *setting,
			   const struct settings *settings)
{
	/* An entry has a limit, and one long value must not push the other keys out of it. */
	enum {
		SHOWN_BYTES = 200
	};
	struct buffer value = {0};

	setting_add_value(setting, settings, &value);
	add_key(list, setting);
	buffer_printf(list, " = %.*s%s", SLICE_ARGS(text_prefix(buffer_slice(&value), SHOWN_BYTES)),
		      value.length > SHOWN_BYTES ? "..." : "");
	buffer_free(&value);
}

/* Lists of KEY = VALUE, for the audit trail. */
struct assignments {
	struct buffer set;
	struct buffer reset;
};

static void describe_change(const struct settings_change *settings_change,
			    const struct settings *stored, struct assignments *assignments)
{
	const struct settings *before = &settings_change->admin->stored->layers.stored;

	each_setting(setting) {
		enum setting_source source = setting_source(setting, stored);

		if (source != setting_source(setting, before) ||
		    setting_differs(setting, stored, before))
			add_assignment(source == FROM_STORED ? &assignments->set
							     : &assignments->reset,
				       setting, &settings_change->wanted);
	}
}

static void take_settings(struct settings_change *settings_change, struct reload_report *report,
			  struct assignments *assignments)
{
	struct admin *admin = settings_change->admin;

	each_setting(setting) {
		if (setting_is_overridden(setting, &admin->stored->layers.configured,
					  &settings_change->wanted))
			add_key(&report->overridden, setting);
		if (!setting_differs(setting, &settings_change->wanted, admin->settings))
			continue;
		add_key(setting->live ? &report->changed : &report->needs_restart, setting);
		if (!setting->live)
			continue;
		setting_copy(setting, admin->settings, &settings_change->wanted);
		if (settings_change->is_reload)
			add_assignment(&assignments->set, setting, &settings_change->wanted);
	}
}

static void record(const struct settings_change *settings_change, const struct admin_op *op,
		   struct assignments *assignments)
{
	struct audit_subject broker = {.kind = "broker"};

	if (settings_change->is_reload && assignments->set.length)
		admin_op_audit(op, "reload", broker, "The broker was reloaded: %s",
			       buffer_string(&assignments->set));
	else if (settings_change->is_reload)
		admin_op_audit(op, "reload", broker, "The broker was reloaded");
	else if (assignments->set.length)
		admin_op_audit(op, "configure", broker, "The broker was configured: %s",
			       buffer_string(&assignments->set));
	if (assignments->reset.length)
		admin_op_audit(op, "configure", broker, "Settings were reset: %s",
			       buffer_string(&assignments->reset));
}

static void put_in_force(struct settings_change *settings_change, struct assignments *assignments)
{
	struct admin *admin = settings_change->admin;
	bool logins_change = settings_differ_in_logins(&settings_change->wanted, admin->settings);
	struct reload_report own_report = {0};
	struct reload_report *report =
		settings_change->report ? settings_change->report : &own_report;

	take_settings(settings_change, report, assignments);
	if (settings_change->certificates) {
		certificates_free(admin->certificates);
		admin->certificates = settings_change->certificates;
		settings_change->certificates = NULL;
		auth_set_revocations(admin->auth, &admin->certificates->revocations);
	}
	if (report->needs_restart.length)
		log_event(admin->log, LOG_WARNING, "These settings change only at a restart: %s.",
			  buffer_string(&report->needs_restart));
	if (logins_change)
		auth_settings_changed(admin->auth);
	sessions_recheck_rights(admin->broker);
	admin->follow_settings(admin);
	reload_report_free(&own_report);
}

void reload_report_free(struct reload_report *report)
{
	buffer_free(&report->changed);
	buffer_free(&report->needs_restart);
	buffer_free(&report->overridden);
}

static void apply(struct settings_change *settings_change, const struct admin_op *op,
		  struct status *refusal)
{
	struct admin *admin = settings_change->admin;
	struct settings *configured = &admin->stored->layers.configured;
	struct assignments assignments = {0};
	struct setting_layers layers;

	resolve(settings_change, &layers);
	describe_change(settings_change, &layers.stored, &assignments);
	if (stored_settings_save(admin, &layers.stored, refusal)) {
		settings_free(configured);
		settings_copy(configured, &layers.configured);
		put_in_force(settings_change, &assignments);
		record(settings_change, op, &assignments);
		if (settings_change->is_reload)
			settings_warn_of_overrides(configured, &settings_change->wanted,
						   admin->log);
	}
	free_layers(&layers);
	buffer_free(&assignments.set);
	buffer_free(&assignments.reset);
}

/* Whoever comes by the Unix socket needs no login, and may be on the way to repairing them. */
static bool leaves_way_in(const struct settings_change *settings_change, const struct admin_op *op,
			  struct status *status)
{
	const struct admin *admin = settings_change->admin;

	return slice_is(slice_of(op->principal->name), admin->local->name) ||
	       admin_check_admin_remains(admin, &settings_change->wanted, status);
}

static void conclude(struct login *test, const struct status *fault)
{
	struct settings_change *settings_change = CONTAINER_OF(test, struct settings_change, test);
	struct admin_op *op = list_take(&settings_change->asker, struct admin_op, request.link);
	struct admin *admin = settings_change->admin;
	struct status refusal = {0};

	if (fault)
		status_set(&refusal, STATUS_INVALID, "%s Nothing was changed.", fault->detail);
	else if (!admin_is_serving(admin))
		status_set(&refusal, STATUS_UNAVAILABLE,
			   "The broker is stopping; try again once it is back.");
	else if (op && leaves_way_in(settings_change, op, &refusal))
		apply(settings_change, op, &refusal);
	admin_abandon_settings_change(admin);
	if (op)
		admin_op_finish(op, !refusal.code, &refusal);
}

/* One that is in force stays when it expires, since having none would be no better. */
static bool check_dates(const struct admin *admin, const struct certificates *fresh,
			struct status *status)
{
	const X509 *own = fresh->own.certificates.items[0];
	int64_t end_ms = certificate_end_ms(certificates_first_to_expire(fresh));
	int64_t start_ms = certificate_start_ms(own);
	int64_t now_ms = admin_now_ms(admin);

	return (start_ms <= now_ms && now_ms < end_ms) ||
	       (admin->certificates &&
		X509_cmp(own, admin->certificates->own.certificates.items[0]) == 0) ||
	       status_fail(status, STATUS_INVALID,
			   "The certificate in %s is valid only from %s to %s; give a current one.",
			   fresh->path.text, timestamp_format(start_ms).text,
			   timestamp_format(end_ms).text);
}

static bool load_certificates(struct settings_change *settings_change, struct status *status)
{
	const struct admin *admin = settings_change->admin;
	const struct settings *wanted = &settings_change->wanted;

	if (!settings_differ("tls.", wanted, admin->settings) &&
	    !(admin->certificates &&
	      (settings_change->is_reload || settings_differ("node.", wanted, admin->settings))))
		return true;

	struct certificates *fresh =
		certificates_load(wanted, admin->certificates ? admin->directory : NULL, status);

	if (!admin->certificates) {
		bool sound = fresh;

		certificates_free(fresh);
		return sound;
	}
	settings_change->certificates = fresh;
	return fresh && check_dates(admin, fresh, status);
}

/* NULL, once the call has been refused, while another is being tested. */
static struct settings_change *begin(struct admin_op *op)
{
	struct admin *admin = op->admin;
	struct status refusal;

	if (admin->settings_change) {
		status_set(
			&refusal, STATUS_BUSY,
			"Another change of settings is being tested; try again in a few seconds.");
		admin_op_finish(op, false, &refusal);
		return NULL;
	}
	struct settings_change *settings_change = admin->settings_change =
		NEW(struct settings_change);

	settings_change->admin = admin;
	settings_change->test.done = conclude;
	list_init(&settings_change->asker);
	list_append(&settings_change->asker, &op->request.link);
	return settings_change;
}

/* With `local` alone nothing is asked, so that way out is open even while a directory hangs. */
static void test(struct settings_change *settings_change, bool valid, struct status *status)
{
	const struct settings *wanted = &settings_change->wanted;
	struct admin *admin = settings_change->admin;
	struct setting_layers layers;

	resolve(settings_change, &layers);
	free_layers(&layers);
	if (!valid || !load_certificates(settings_change, status))
		conclude(&settings_change->test, status);
	else if (settings_differ_in_logins(wanted, admin->settings) &&
		 settings_use_directory(wanted))
		auth_test(admin->auth, wanted, &settings_change->test);
	else
		conclude(&settings_change->test, NULL);
}

static bool change(struct settings_change *settings_change, struct property property,
		   struct status *status)
{
	const struct setting *setting = setting_find(property.name, status);
	struct buffer text = {0};

	if (!setting)
		return false;
	if (settings_change->is_shared && !setting_is_shared(setting))
		return status_fail(status, STATUS_INVALID,
				   "%s is for one node, and the others are for all; change it in a "
				   "request of its own.",
				   setting->key);
	if (!setting_can_be_stored(setting))
		return status_fail(status, STATUS_INVALID,
				   "%s cannot change while the broker runs; change it in the "
				   "configuration file, and restart.",
				   setting->key);

	bool is_reset = property.value.type == VALUE_NULL;

	if (is_reset)
		buffer_add_string(&text, setting->default_text);
	value_add_text(&text, property.value);
	settings_change->is_named[setting - setting_table] = true;
	setting_note_source(setting, &settings_change->layer,
			    is_reset ? FROM_DEFAULT : FROM_STORED);

	bool changed = setting_set(setting, &settings_change->layer, buffer_slice(&text), status);

	buffer_free(&text);
	return changed;
}

bool admin_shares_settings(const struct admin *admin, struct slice changes)
{
	struct reader reader = reader_of(changes);
	struct status unused;

	for (struct property property; admin->cluster && properties_next(&reader, &property);) {
		const struct setting *setting = setting_find(property.name, &unused);

		if (setting && setting_is_shared(setting))
			return true;
	}
	return false;
}

void admin_change_settings(struct admin_op *op, struct slice changes)
{
	struct settings_change *settings_change = begin(op);
	struct reader reader = reader_of(changes);
	struct status status;
	bool valid = true;

	if (!settings_change)
		return;
	settings_init(&settings_change->layer);
	settings_change->is_shared = admin_shares_settings(op->admin, changes);
	for (struct property property; valid && properties_next(&reader, &property);)
		valid = change(settings_change, property, &status);
	test(settings_change, valid, &status);
}

void admin_reload(struct admin_op *op, struct reload_report *report)
{
	struct settings_change *settings_change = begin(op);
	struct status status;

	if (!settings_change)
		return;
	settings_change->is_reload = true;
	settings_change->report = report;
	test(settings_change, settings_load(&settings_change->layer, op->admin->origin, &status),
	     &status);
}
