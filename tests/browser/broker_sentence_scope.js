/**
 * Says which string literals in the broker's source the console can show, and so need Japanese.
 * A path is a folder if it ends in "/", and otherwise a module: its .c and its .h file. A path,
 * prefix or piece here that matches nothing in the source is a fault.
 */

/** The source whose sentences can reach the console. */
export const SHOWN_PATHS = [
	"core/admin/",
	"core/alert/",
	"core/auth/",
	"core/base/",
	"core/bridge/",
	"core/broker/",
	"core/cluster/",
	"core/config/",
	"core/format/",
	"core/message/",
	"core/os/",
	"http/",
	"store/",
	// A bridge's errors, and the reason for the pause after a restore.
	"core/daemon/after_restore",
	"core/net/connector",
	"core/proto/amqp/codec/inbound",
	"core/proto/amqp/codec/reconcile",
	"core/proto/amqp/consumers",
	"core/proto/amqp/engine/",
];

/** The exceptions within SHOWN_PATHS. */
export const UNSHOWN_PATHS = [
	// Reference texts, and sentences that the console words itself.
	"core/broker/repair/finding_text",
	"core/config/settings_table",
	"http/activemq/",
	"http/api/metrics",
	"http/api/openapi",
	"http/typescript",
	// SQL alone.
	"store/postgres/bulk",
	// Seen only by the receivers of alerts.
	"core/alert/chat",
	"core/alert/condition",
	"core/alert/incident",
	"core/alert/mail",
	"core/alert/notification",
	// Seen only by messaging clients.
	"core/auth/crypto/password_verifier",
	"core/auth/crypto/scram",
	"core/auth/users/certificate_logins",
	"core/broker/session/deadlock",
	"core/broker/session/calls/settlement",
	"core/broker/session/temporaries",
	"core/broker/session/calls/xa",
	"core/cluster/node_session/node_tx",
	"core/cluster/proxy/",
	"core/cluster/two_phase_commit/",
	// Seen only in the log, at a start that fails, or in the `penstock store` commands.
	"core/broker/recovery",
	"core/broker/runtime/log_throttle",
	"core/format/postgres_url",
	"core/os/local_socket",
	"core/os/proxy_header",
	"core/os/worker",
	"store/common/report",
	"store/common/row_check",
	"store/offline/",
	"store/postgres/backup",
	"store/postgres/fencing",
	"store/postgres/lease",
	"store/postgres/url",
	"store/sqlite/log/commit_counter",
	"store/sqlite/offline",
	"store/sqlite/reserve",
	"store/sqlite/salvage",
	"store/sqlite/tables/page_copy",
	"store/sqlite/tables/rows",
	"store/sqlite/tables/schema",
	"store/sqlite/verify",
];

/** The causes of dead letters, which the console shows whichever file they come from. */
export const CAUSE = /^The (consumer|transaction manager) (?!at |has a |of )/;

/** The prefixes of other strings that the console never shows. */
export const UNSHOWN_PREFIXES = [
	// Commands, lists of fields, and text for programs.
	...["serve --", "store check", "store restore", "pattern type", "name type", "name url"],
	...[" null", "detail", " AND ", "policy %s", "attachment;", "<script", "default-src", '{"within'],
	"REPLACE INTO",
	...["; HttpOnly", "; Path="],
	"*/systemd-private-",
	...["webhook-", "Content-Type: application/json"],
	...["Accept: application/json", "Authorization: Bearer"],
	...["%s=%s; Max-Age", "; Secure", "Penstock authority", "not the password", ":integer/sum"],
	// Text for the log, the command line and the reference.
	...["other destinations", "%d min", "%d days", "a login", ", where granted", " on it", " on all"],
	// Thread names, and errors of a start that fails.
	"Cannot start the event loop",
	...["store writer", "store reader", "store lease", "Cannot start the HTTP", "The SQLite store"],
	...["%s is empty, and", 'The login "%s" may not use', "The schema of", "The server of"],
	...["The store %s has format", 'The login "%s" may not upgrade'],
];

/** Templates that are only in audit entries stored by released versions, and not in the source. */
export const RELEASED = ['{1} messages were imported into {2} "{3}"{4}', " so far"];

/**
 * The pieces that the broker concatenates at run time, each with the templates that result.
 * @type {Record<string, string[]>}
 */
export const JOINED = {
	"%s%s password": ["a new password", "no password"],
	"a new": [],
	", and ": ["{1}, and {2}"],
	", on no destination": ["{1}, on no destination"],
	", with": [
		...["app, with {1}", "viewer, with {1}", "operator, with {1}", "{1}; {2}"],
		...["send consume", "send browse", "send manage", "consume browse", "consume manage"],
		...["browse manage", "send consume browse", "send consume manage", "send browse manage"],
		...["consume browse manage", "send consume browse manage"],
	],
	" a view": ["a view"],
	" and %zu more": ["{1} and {2} more", "{1}, {2}"],
	"%s%.*s =": [": {1}"],
	"the choices are: ": [
		"the choices are: {1}",
		'There is no {1} "{2}" here; the choices are: {3}.',
	],
	"leave it out": ["leave it out", 'There is no {1} "{2}" here; leave it out.'],
	" or ": ["{1} or {2}"],
	"The consumer rolled it back or recovered it": [
		"The consumer rolled it back or recovered it, after {1}",
	],
	" to ": ["{1} to {2}"],
};
