/** Which of the strings in the broker's source the console can show. */

export const SHOWN_FILES = new RegExp(
	[
		"^(http|store|core/(admin|auth|base|bridge|broker|cluster|config|format|message|os))/",
		"/(dialer|restored|amqp/(consumers|engine|gate|inbound|revision))\\.c$",
	].join("|"),
);

/** Among those: reference texts, and what only a start, a tool or a messaging client meets. */
export const UNSHOWN_FILES = new RegExp(
	`/(${[
		"route_table|shapes|openapi|metrics|settings_table|finding_text|log_throttle",
		"local_socket|postgres_url|worker|recovery|scram|verifier|certificate_logins",
		"temporaries|standoff|settlement|xa|leg_transactions|parts|pacts|proxy\\w*|steps",
		"census|depot|stores|snapshot|site|sheets|takeover|tenure|rows|reads",
		"sqlite/(offline|salvage|verify|schema|copy|high_water|reserve|tender)",
	].join("|")})\\.[ch]$`,
);

/** The causes of dead letters are shown wherever they are written. */
export const CAUSE = /^The (consumer|transaction manager) (?!at |has a |of )/;

/** The starts of further strings that it never shows. */
export const NOT_SHOWN = [
	// Commands, lists of fields, and text for a program.
	...["serve --", "store check", "store restore", "pattern type", "name type", "name url"],
	...[" null", "detail", " AND ", "policy %s", "attachment;", "<script", "default-src", '{"within'],
	...["%s=%s; Max-Age", "; Secure", "Penstock authority", "not the password"],
	// For the log, the command line and the reference.
	...["other destinations", "%d min", "%d days", "a login", ", where granted", " on it", " on all"],
	// For a start that fails.
	...["store writer", "store reader", "store ledger", "Cannot start the HTTP", "The SQLite store"],
	...["%s is empty, and", "The login \"%s\" may not use", "The schema of", "The server of"],
	"The store %s has format",
];

/** What released versions stored in the audit trail, and the source has ceased to write. */
export const RELEASED = ['{1} messages were imported into {2} "{3}"{4}', " so far"];

/**
 * Pieces that the broker joins to others, each with the templates that result.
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
