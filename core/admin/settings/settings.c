#include "admin/settings/settings.h"

#include "admin/accounts/accounts.h"
#include "admin/settings/stored_settings.h"
#include "base/text.h"
#include "broker/session/session_state.h"
#include "format/timestamp.h"

struct settings_change {
	struct admin *admin;
	struct list requester; /* holds the operation's request, unless that was abandoned */
	struct login test;
	/* For a reload, the configuration as read again; otherwise the new stored values. */
	struct settings layer;
	bool is_named[MAX_SETTINGS]; /* which entries of setting_table the request names */
	struct settings wanted;
	struct certificates *certificates; /* NULL keeps the present certificates */
	bool is_reload;
	bool is_shared; /* the change is for all nodes of the cluster */
	struct reload_report *report;
};

void admin_abandon_settings_change(struct admin *admin)
{
	struct settings_change *change = admin->settings_change;

	if (!change)
		return;
	login_abandon(&change->test);
	settings_free(&change->layer);
	settings_free(&change->wanted);
	certificates_free(change->certificates);
	free(change);
	admin->settings_change = NULL;
}

static void add_key(struct buffer *list, const struct setting *setting)
{
	buffer_printf(list, "%s%s", list->length ? ", " : "", setting->key);
}

/*
 * Computes `wanted`. Runs again after the directory test, during which another node's change may
 * have arrived.
 */
static void resolve(struct settings_change *change, struct setting_layers *layers)
{
	const struct setting_layers *present = &change->admin->stored->layers;

	settings_copy(&layers->configured,
		      change->is_reload ? &change->layer : &present->configured);
	settings_copy(&layers->stored, &present->stored);
	each_setting(setting)
		if (change->is_named[setting - setting_table])
			setting_copy(setting, &layers->stored, &change->layer);
	settings_free(&change->wanted);
	stored_settings_resolve(change->admin, layers, &change->wanted);
}

static void free_layers(struct setting_layers *layers)
{
	settings_free(&layers->configured);
	settings_free(&layers->stored);
}

static void add_assignment(struct buffer *list, const struct setting *setting,
			   const struct settings *settings)
{
	/*
	 * An audit entry's length is limited, so one long value must not push the other keys out.
	 */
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

static void describe_change(const struct settings_change *change, const struct settings *stored,
			    struct assignments *assignments)
{
	const struct settings *before = &change->admin->stored->layers.stored;

	each_setting(setting) {
		enum setting_source source = setting_source(setting, stored);

		if (source != setting_source(setting, before) ||
		    setting_differs(setting, stored, before))
			add_assignment(source == FROM_STORED ? &assignments->set
							     : &assignments->reset,
				       setting, &change->wanted);
	}
}

static void take_settings(struct settings_change *change, struct reload_report *report,
			  struct assignments *assignments)
{
	struct admin *admin = change->admin;

	each_setting(setting) {
		if (setting_is_overridden(setting, &admin->stored->layers.configured,
					  &change->wanted))
			add_key(&report->overridden, setting);
		if (!setting_differs(setting, &change->wanted, admin->settings))
			continue;
		add_key(setting->live ? &report->changed : &report->needs_restart, setting);
		if (!setting->live)
			continue;
		setting_copy(setting, admin->settings, &change->wanted);
		if (change->is_reload)
			add_assignment(&assignments->set, setting, &change->wanted);
	}
}

static void audit_change(const struct settings_change *change, const struct admin_op *op,
			 struct assignments *assignments)
{
	struct audit_subject broker = {.kind = "broker"};

	if (change->is_reload && assignments->set.length)
		admin_op_audit(op, "reload", broker, "The broker was reloaded: %s",
			       buffer_string(&assignments->set));
	else if (change->is_reload)
		admin_op_audit(op, "reload", broker, "The broker was reloaded");
	else if (assignments->set.length)
		admin_op_audit(op, "configure", broker, "The broker was configured: %s",
			       buffer_string(&assignments->set));
	if (assignments->reset.length)
		admin_op_audit(op, "configure", broker, "Settings were reset: %s",
			       buffer_string(&assignments->reset));
}

static void put_in_force(struct settings_change *change, struct assignments *assignments)
{
	struct admin *admin = change->admin;
	bool logins_change = settings_differ_in_logins(&change->wanted, admin->settings);
	struct reload_report own_report = {0};
	struct reload_report *report = change->report ? change->report : &own_report;

	take_settings(change, report, assignments);
	if (change->certificates) {
		certificates_free(admin->certificates);
		admin->certificates = change->certificates;
		change->certificates = NULL;
		auth_set_revocations(admin->auth, &admin->certificates->revocations);
	}
	if (report->needs_restart.length)
		log_event(admin->log, LOG_WARNING, "These settings change only at a restart: %s.",
			  buffer_string(&report->needs_restart));
	if (logins_change)
		auth_settings_changed(admin->auth);
	sessions_recheck_rights(admin->broker);
	admin->settings_changed(admin);
	reload_report_free(&own_report);
}

void reload_report_free(struct reload_report *report)
{
	buffer_free(&report->changed);
	buffer_free(&report->needs_restart);
	buffer_free(&report->overridden);
}

static void apply(struct settings_change *change, const struct admin_op *op, struct status *refusal)
{
	struct admin *admin = change->admin;
	struct settings *configured = &admin->stored->layers.configured;
	struct assignments assignments = {0};
	struct setting_layers layers;

	resolve(change, &layers);
	describe_change(change, &layers.stored, &assignments);
	if (stored_settings_save(admin, &layers.stored, refusal)) {
		settings_free(configured);
		settings_copy(configured, &layers.configured);
		put_in_force(change, &assignments);
		audit_change(change, op, &assignments);
		if (change->is_reload)
			settings_warn_of_overrides(configured, &change->wanted, admin->log);
	}
	free_layers(&layers);
	buffer_free(&assignments.set);
	buffer_free(&assignments.reset);
}

/* A requester on the Unix socket needs no login, and may be repairing the login settings. */
static bool keeps_admin_login(const struct settings_change *change, const struct admin_op *op,
			      struct status *status)
{
	const struct admin *admin = change->admin;

	return slice_is(slice_of(op->principal->name), admin->local->name) ||
	       admin_check_admin_remains(admin, &change->wanted, status);
}

static void finish_change(struct login *test, const struct status *fault)
{
	struct settings_change *change = CONTAINER_OF(test, struct settings_change, test);
	struct admin_op *op = list_take(&change->requester, struct admin_op, request.link);
	struct admin *admin = change->admin;
	struct status refusal = {0};

	if (fault)
		status_set(&refusal, STATUS_INVALID, "%s Nothing was changed.", fault->detail);
	else if (!admin_is_serving(admin))
		status_set(&refusal, STATUS_UNAVAILABLE,
			   "The broker is stopping; try again once it is back.");
	else if (op && (!op->precondition || op->precondition(op, &refusal)) &&
		 keeps_admin_login(change, op, &refusal))
		apply(change, op, &refusal);
	admin_abandon_settings_change(admin);
	if (op)
		admin_op_finish(op, !refusal.code, &refusal);
}

/*
 * The certificate already in force is accepted even if expired, since having none would be no
 * better.
 */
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

static bool load_certificates(struct settings_change *change, struct status *status)
{
	const struct admin *admin = change->admin;
	const struct settings *wanted = &change->wanted;

	if (!settings_differ("tls.", wanted, admin->settings) &&
	    !(admin->certificates &&
	      (change->is_reload || settings_differ("node.", wanted, admin->settings))))
		return true;

	struct certificates *fresh =
		certificates_load(wanted, admin->certificates ? admin->directory : NULL, status);

	if (!admin->certificates) {
		bool valid = fresh;

		certificates_free(fresh);
		return valid;
	}
	change->certificates = fresh;
	return fresh && check_dates(admin, fresh, status);
}

/* Starts a change. If another is being tested, refuses `op` and returns NULL. */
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
	struct settings_change *change = admin->settings_change = NEW(struct settings_change);

	change->admin = admin;
	change->test.done = finish_change;
	list_init(&change->requester);
	list_append(&change->requester, &op->request.link);
	return change;
}

/*
 * With `local` as the only source no directory is tested, so that change works even while one
 * hangs.
 */
static void test(struct settings_change *change, bool valid, struct status *status)
{
	const struct settings *wanted = &change->wanted;
	struct admin *admin = change->admin;
	struct setting_layers layers;

	resolve(change, &layers);
	free_layers(&layers);
	if (!valid || !load_certificates(change, status))
		finish_change(&change->test, status);
	else if (settings_differ_in_logins(wanted, admin->settings))
		auth_test_sources(admin->auth, wanted, &change->test);
	else
		finish_change(&change->test, NULL);
}

static bool read_change(struct settings_change *change, struct property property,
			struct status *status)
{
	const struct setting *setting = setting_find(property.name, status);
	struct buffer text = {0};

	if (!setting)
		return false;
	if (change->is_shared && !setting_is_shared(setting))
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
	change->is_named[setting - setting_table] = true;
	setting_note_source(setting, &change->layer, is_reset ? FROM_DEFAULT : FROM_STORED);

	bool changed = setting_set(setting, &change->layer, buffer_slice(&text), status);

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
	struct settings_change *change = begin(op);
	struct reader reader = reader_of(changes);
	struct status status;
	bool valid = true;

	if (!change)
		return;
	settings_init(&change->layer);
	change->is_shared = admin_shares_settings(op->admin, changes);
	for (struct property property; valid && properties_next(&reader, &property);)
		valid = read_change(change, property, &status);
	test(change, valid, &status);
}

void admin_reload(struct admin_op *op, struct reload_report *report)
{
	struct settings_change *change = begin(op);
	struct status status;

	if (!change)
		return;
	change->is_reload = true;
	change->report = report;
	test(change, settings_load(&change->layer, op->admin->origin, &status), &status);
}
