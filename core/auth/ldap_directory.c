/* Logins by LDAP: find the user's entry and groups, and then bind as that entry. */
#include <ldap.h>
#include <string.h>

#include "auth/directory.h"
#include "auth/pem.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/words.h"

struct visit {
	const struct settings *settings;
	struct status *failure;
	LDAP *server;
	char *url;
	struct timeval patience;
};

static bool check(struct visit *visit, int result, const char *step, const char *remedy)
{
	if (result == LDAP_SUCCESS)
		return true;
	if (result == LDAP_SERVER_DOWN || result == LDAP_CONNECT_ERROR || result == LDAP_TIMEOUT)
		remedy = "check ldap.url, that the server is up, and that ldap.ca vouches for it "
			 "under that name";
	return status_fail(visit->failure, STATUS_UNAVAILABLE, "LDAP at %s failed to %s: %s; %s.",
			   visit->url, step, ldap_err2string(result), remedy);
}

static int bind_as(const struct visit *visit, const char *dn, struct slice password)
{
	return ldap_sasl_bind_s(visit->server, dn, LDAP_SASL_SIMPLE,
				&(struct berval){password.length, (char *)password.data}, NULL,
				NULL, NULL);
}

static bool bind_searcher(struct visit *visit)
{
	const struct settings *settings = visit->settings;
	struct slice password = {0};
	struct buffer text = {0};
	bool read = !*settings->ldap_bind_dn ||
		    file_read_text(settings->ldap_password_file, LIMIT_PASSWORD_BYTES, &text,
				   visit->failure);

	for (struct slice rest = buffer_slice(&text);
	     !password.length && text_next_line(&rest, &password);)
		continue;

	bool bound =
		read && check(visit, bind_as(visit, settings->ldap_bind_dn, password),
			      "let the broker in", "check ldap.bind_dn and ldap.password_file");

	if (text.length)
		explicit_bzero(text.data, text.length);
	buffer_free(&text);
	return bound;
}

/* libldap keeps to its timeout in a TLS handshake only in this mode, and in a connect only out of
 * it. */
static int on_connected(LDAP *server, Sockbuf *socket, LDAPURLDesc *url, struct sockaddr *address,
			struct ldap_conncb *callbacks)
{
	(void)url;
	(void)address;
	(void)callbacks;
	ber_sockbuf_ctrl(socket, LBER_SB_OPT_SET_NONBLOCK, LBER_OPT_ON);
	return ldap_set_option(server, LDAP_OPT_CONNECT_ASYNC, LDAP_OPT_ON);
}

static void on_disconnected(LDAP *server, Sockbuf *socket, struct ldap_conncb *callbacks)
{
	(void)server;
	(void)socket;
	(void)callbacks;
}

static bool set_options(struct visit *visit)
{
	static const struct ldap_conncb callbacks = {on_connected, on_disconnected, NULL};
	const char *authorities =
		*visit->settings->ldap_ca ? visit->settings->ldap_ca : X509_get_default_cert_dir();
	const struct {
		int name;
		const void *value;
	} options[] = {
		{LDAP_OPT_PROTOCOL_VERSION, &(int){LDAP_VERSION3}},
		/* Following one would take a password to a server that nobody named. */
		{LDAP_OPT_REFERRALS, LDAP_OPT_OFF},
		{LDAP_OPT_NETWORK_TIMEOUT, &visit->patience},
		{LDAP_OPT_TIMEOUT, &visit->patience},
		{LDAP_OPT_CONNECT_CB, &callbacks},
		{LDAP_OPT_X_TLS_REQUIRE_CERT, &(int){LDAP_OPT_X_TLS_HARD}},
		{LDAP_OPT_X_TLS_PROTOCOL_MIN, &(int){LDAP_OPT_X_TLS_PROTOCOL_TLS1_2}},
		{*visit->settings->ldap_ca ? LDAP_OPT_X_TLS_CACERTFILE : LDAP_OPT_X_TLS_CACERTDIR,
		 authorities},
		{LDAP_OPT_X_TLS_NEWCTX, &(int){0}},
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (ldap_set_option(visit->server, options[i].name, options[i].value))
			return check(visit, LDAP_LOCAL_ERROR, "set up TLS", "check ldap.ca");
	return true;
}

static bool start_tls(struct visit *visit)
{
	if (!check(visit, ldap_connect(visit->server), "connect", "check ldap.url"))
		return false;
	return !visit->settings->ldap_start_tls || ldap_tls_inplace(visit->server) ||
	       check(visit, ldap_start_tls_s(visit->server, NULL, NULL), "start TLS",
		     "use ldaps://, or give the server a certificate");
}

static void visit_close(struct visit *visit)
{
	if (visit->server)
		ldap_unbind_ext(visit->server, NULL, NULL);
	free(visit->url);
	visit->server = NULL;
	visit->url = NULL;
}

static bool visit_open(struct visit *visit, const struct settings *settings, struct status *failure)
{
	struct slice urls = slice_of(settings->ldap_url);
	int64_t ms = settings->ldap_timeout_ms;

	*visit = (struct visit){settings, failure, .patience = {ms / 1000, ms % 1000 * 1000}};
	if (*settings->ldap_bind_dn && !*settings->ldap_password_file)
		return status_fail(failure, STATUS_INVALID,
				   "ldap.bind_dn is set; set ldap.password_file too.");
	status_set(failure, STATUS_INVALID,
		   "auth.source has ldap; set ldap.url and ldap.base too.");
	for (struct slice url; *settings->ldap_base && failure->code && words_next(&urls, &url);) {
		visit_close(visit);
		visit->url = slice_to_string(url);
		if (check(visit, ldap_initialize(&visit->server, visit->url), "start",
			  "write ldap.url like ldaps://HOST") &&
		    set_options(visit) && start_tls(visit) && bind_searcher(visit))
			failure->code = STATUS_OK;
	}
	return !failure->code;
}

/* As RFC 4515 has it, so that a name is never more than a name. */
static void add_escaped(struct buffer *filter, const char *value)
{
	for (; *value; value++)
		buffer_printf(filter, strchr("*()\\", *value) ? "\\%02x" : "%c", *value);
}

/* NULL after a failure. Frees the filter. */
static LDAPMessage *search(struct visit *visit, struct buffer *filter, const char *attribute,
			   const char *remedy)
{
	LDAPMessage *found = NULL;
	int result =
		ldap_search_ext_s(visit->server, visit->settings->ldap_base, LDAP_SCOPE_SUBTREE,
				  buffer_string(filter), (char *[]){(char *)attribute, NULL}, 0,
				  NULL, NULL, &visit->patience, LDAP_NO_LIMIT, &found);

	buffer_free(filter);
	if (check(visit, result, "search",
		  result == LDAP_NO_SUCH_OBJECT
			  ? "check ldap.base, and that ldap.bind_dn may read it"
			  : remedy))
		return found;
	ldap_msgfree(found);
	return NULL;
}

static LDAPMessage *search_user(struct visit *visit, const char *name)
{
	const struct settings *settings = visit->settings;
	struct buffer filter = {0};

	buffer_printf(&filter, "(&%s(%s=", settings->ldap_user_filter,
		      settings->ldap_user_attribute);
	add_escaped(&filter, name);
	buffer_add_string(&filter, "))");
	return search(visit, &filter, settings->ldap_user_attribute,
		      "check ldap.user_filter and ldap.user_attribute");
}

static LDAPMessage *search_groups(struct visit *visit, const char *dn, const char *name)
{
	struct buffer filter = {0};

	for (struct slice rest = slice_of(visit->settings->ldap_group_filter); rest.length;) {
		if (slice_take_prefix(&rest, "{dn}")) {
			add_escaped(&filter, dn);
		} else if (slice_take_prefix(&rest, "{user}")) {
			add_escaped(&filter, name);
		} else {
			buffer_add(&filter, slice_prefix(rest, 1));
			rest = slice_skip(rest, 1);
		}
	}
	return search(visit, &filter, "cn", "check ldap.group_filter");
}

static struct slice slice_of_value(const struct berval *value)
{
	return (struct slice){value->bv_val, value->bv_len};
}

static bool note_groups(struct visit *visit, struct inquiry *inquiry, const char *dn,
			const char *name)
{
	LDAPMessage *groups = search_groups(visit, dn, name);

	if (!groups)
		return false;
	for (LDAPMessage *group = ldap_first_entry(visit->server, groups); group;
	     group = ldap_next_entry(visit->server, group)) {
		struct berval **names = ldap_get_values_len(visit->server, group, "cn");

		for (size_t i = 0; names && names[i]; i++)
			inquiry_note_group(inquiry, slice_of_value(names[i]));
		ldap_value_free_len(names);
	}
	ldap_msgfree(groups);
	return true;
}

/* A server also overlooks spaces and accents. Each such spelling would be a fresh set of guesses.
 */
static char *own_spelling(const struct visit *visit, LDAPMessage *entry, const char *name)
{
	struct berval **names =
		ldap_get_values_len(visit->server, entry, visit->settings->ldap_user_attribute);
	char *spelling = NULL;

	for (size_t i = 0; names && names[i] && !spelling; i++)
		if (slice_is_any_case(slice_of_value(names[i]), name))
			spelling = slice_to_string(slice_of_value(names[i]));
	ldap_value_free_len(names);
	return spelling;
}

/* With an empty password a bind is anonymous, and succeeds. A locked account is no outage. */
static bool has_password(struct visit *visit, const char *dn, const char *password)
{
	int result = *password ? bind_as(visit, dn, slice_of(password)) : LDAP_INVALID_CREDENTIALS;

	if (LDAP_API_ERROR(result) || result == LDAP_BUSY || result == LDAP_UNAVAILABLE)
		check(visit, result, "check a password", "look at the server's log");
	return result == LDAP_SUCCESS;
}

static void judge(struct visit *visit, struct inquiry *inquiry, LDAPMessage *entry)
{
	char *name = own_spelling(visit, entry, inquiry->name);
	char *dn = ldap_get_dn(visit->server, entry);

	if (name && dn && note_groups(visit, inquiry, dn, name) &&
	    (inquiry->kind == INQUIRY_LOOK_UP || has_password(visit, dn, inquiry->password)))
		inquiry->known_as = name;
	else
		free(name);
	ldap_memfree(dn);
}

static void answer(struct inquiry *inquiry)
{
	struct visit visit;
	LDAPMessage *users = visit_open(&visit, &inquiry->settings, &inquiry->failure)
				     ? search_user(&visit, inquiry->name)
				     : NULL;

	if (users && ldap_count_entries(visit.server, users) == 1)
		judge(&visit, inquiry, ldap_first_entry(visit.server, users));
	ldap_msgfree(users);
	visit_close(&visit);
}

static bool test(const struct settings *settings, struct status *status)
{
	struct pem authorities = {0};
	struct visit visit = {0};
	bool opened = (!*settings->ldap_ca ||
		       pem_read_certificates(&authorities, settings->ldap_ca, status)) &&
		      visit_open(&visit, settings, status);
	LDAPMessage *users = opened ? search_user(&visit, "penstock-test") : NULL;
	LDAPMessage *groups =
		users ? search_groups(&visit, settings->ldap_base, "penstock-test") : NULL;
	bool works = groups;

	ldap_msgfree(users);
	ldap_msgfree(groups);
	visit_close(&visit);
	pem_free(&authorities);
	/* Without a place for the user, it would give everyone the same groups. */
	return works && (strstr(settings->ldap_group_filter, "{dn}") ||
			 strstr(settings->ldap_group_filter, "{user}") ||
			 status_fail(status, STATUS_INVALID,
				     "ldap.group_filter finds the same groups for everyone; put "
				     "{dn} or {user} in it."));
}

const struct directory_kind ldap_directory = {test, answer};
