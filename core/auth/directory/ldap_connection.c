#include "auth/directory/ldap_connection.h"

#include <string.h>

#include "auth/tls/pem.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/keywords.h"
#include "os/file.h"

bool ldap_connection_check(struct ldap_connection *connection, int result, const char *step,
			   const char *remedy)
{
	if (result == LDAP_SUCCESS)
		return true;
	if (result == LDAP_SERVER_DOWN || result == LDAP_CONNECT_ERROR || result == LDAP_TIMEOUT)
		remedy = "check ldap.url, that the server is up, and that ldap.ca vouches for it "
			 "under that name";
	return status_fail(connection->failure, STATUS_UNAVAILABLE,
			   "LDAP at %s failed to %s: %s; %s.", connection->url, step,
			   ldap_err2string(result), remedy);
}

static int bind_as(const struct ldap_connection *connection, const char *dn, struct slice password)
{
	return ldap_sasl_bind_s(connection->server, dn, LDAP_SASL_SIMPLE,
				&(struct berval){password.length, (char *)password.data}, NULL,
				NULL, NULL);
}

bool ldap_connection_bind_search_account(struct ldap_connection *connection)
{
	const struct settings *settings = connection->settings;
	struct slice password = {0};
	struct buffer text = {0};
	bool read = !*settings->ldap_bind_dn ||
		    file_read_text(settings->ldap_password_file, LIMIT_PASSWORD_BYTES, &text,
				   connection->failure);

	for (struct slice rest = buffer_slice(&text);
	     !password.length && text_next_line(&rest, &password);)
		continue;

	bool bound =
		read && ldap_connection_check(
				connection, bind_as(connection, settings->ldap_bind_dn, password),
				"let the broker in", "check ldap.bind_dn and ldap.password_file");

	if (text.length)
		explicit_bzero(text.data, text.length);
	buffer_free(&text);
	return bound;
}

/*
 * libldap honours its timeout in a TLS handshake only in asynchronous mode, and in a connect only
 * outside that mode. So the mode is switched on between the two.
 */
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

static bool set_options(struct ldap_connection *connection)
{
	static const struct ldap_conncb callbacks = {on_connected, on_disconnected, NULL};
	const char *authorities = *connection->settings->ldap_ca ? connection->settings->ldap_ca
								 : X509_get_default_cert_dir();
	const struct {
		int name;
		const void *value;
	} options[] = {
		{LDAP_OPT_PROTOCOL_VERSION, &(int){LDAP_VERSION3}},
		/* Following a referral would send a password to a server that is not configured. */
		{LDAP_OPT_REFERRALS, LDAP_OPT_OFF},
		{LDAP_OPT_NETWORK_TIMEOUT, &connection->timeout},
		{LDAP_OPT_TIMEOUT, &connection->timeout},
		{LDAP_OPT_CONNECT_CB, &callbacks},
		{LDAP_OPT_X_TLS_REQUIRE_CERT, &(int){LDAP_OPT_X_TLS_HARD}},
		{LDAP_OPT_X_TLS_PROTOCOL_MIN, &(int){LDAP_OPT_X_TLS_PROTOCOL_TLS1_2}},
		{*connection->settings->ldap_ca ? LDAP_OPT_X_TLS_CACERTFILE
						: LDAP_OPT_X_TLS_CACERTDIR,
		 authorities},
		{LDAP_OPT_X_TLS_NEWCTX, &(int){0}},
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (ldap_set_option(connection->server, options[i].name, options[i].value))
			return ldap_connection_check(connection, LDAP_LOCAL_ERROR, "set up TLS",
						     "check ldap.ca");
	return true;
}

static bool start_tls(struct ldap_connection *connection)
{
	if (!ldap_connection_check(connection, ldap_connect(connection->server), "connect",
				   "check ldap.url"))
		return false;
	return !connection->settings->ldap_start_tls || ldap_tls_inplace(connection->server) ||
	       ldap_connection_check(connection, ldap_start_tls_s(connection->server, NULL, NULL),
				     "start TLS", "use ldaps://, or give the server a certificate");
}

void ldap_connection_close(struct ldap_connection *connection)
{
	if (connection->server)
		ldap_unbind_ext(connection->server, NULL, NULL);
	free(connection->url);
	connection->server = NULL;
	connection->url = NULL;
}

bool ldap_connection_open(struct ldap_connection *connection, const struct settings *settings,
			  struct status *failure)
{
	struct slice urls = slice_of(settings->ldap_url);
	int64_t ms = settings->ldap_timeout_ms;

	*connection = (struct ldap_connection){
		.settings = settings, .failure = failure, .timeout = {ms / 1000, ms % 1000 * 1000}};
	if (*settings->ldap_bind_dn && !*settings->ldap_password_file)
		return status_fail(failure, STATUS_INVALID,
				   "ldap.bind_dn is set; set ldap.password_file too.");
	status_set(failure, STATUS_INVALID,
		   "auth.source has ldap; set ldap.url and ldap.base too.");
	for (struct slice url;
	     *settings->ldap_base && failure->code && keywords_next(&urls, &url);) {
		ldap_connection_close(connection);
		connection->url = slice_to_string(url);
		if (ldap_connection_check(connection,
					  ldap_initialize(&connection->server, connection->url),
					  "start", "write ldap.url like ldaps://HOST") &&
		    set_options(connection) && start_tls(connection) &&
		    ldap_connection_bind_search_account(connection))
			failure->code = STATUS_OK;
	}
	return !failure->code;
}

/*
 * Requests the password policy control, since the search account may be unable to read the policy's
 * state.
 */
int ldap_connection_bind_user(struct ldap_connection *connection, const char *dn,
			      const char *password, bool *must_change)
{
	LDAPControl request = {.ldctl_oid = (char *)LDAP_CONTROL_PASSWORDPOLICYREQUEST};
	LDAPPasswordPolicyError policy_error = PP_noError;
	LDAPControl **controls = NULL;
	LDAPMessage *reply = NULL;
	int id;
	int result = ldap_sasl_bind(connection->server, dn, LDAP_SASL_SIMPLE,
				    &(struct berval){strlen(password), (char *)password},
				    (LDAPControl *[]){&request, NULL}, NULL, &id);

	if (result != LDAP_SUCCESS)
		return result;

	int kind = ldap_result(connection->server, id, LDAP_MSG_ALL, &connection->timeout, &reply);

	if (kind <= 0)
		return kind ? LDAP_SERVER_DOWN : LDAP_TIMEOUT;
	if (ldap_parse_result(connection->server, reply, &result, NULL, NULL, NULL, &controls,
			      true))
		result = LDAP_DECODING_ERROR;

	LDAPControl *response =
		ldap_control_find(LDAP_CONTROL_PASSWORDPOLICYRESPONSE, controls, NULL);

	if (response)
		ldap_parse_passwordpolicy_control(connection->server, response, NULL, NULL,
						  &policy_error);
	*must_change = policy_error == PP_changeAfterReset;
	ldap_controls_free(controls);
	return result;
}

int ldap_connection_search(struct ldap_connection *connection, struct ldap_search search,
			   LDAPMessage **found)
{
	static const char *const none[] = {LDAP_NO_ATTRS, NULL};

	*found = NULL;
	return ldap_search_ext_s(connection->server, search.base,
				 search.is_subtree ? LDAP_SCOPE_SUBTREE : LDAP_SCOPE_BASE,
				 search.filter,
				 (char **)(search.attributes ? search.attributes : none), false,
				 NULL, NULL, &connection->timeout, search.max_entries, found);
}

void ldap_filter_add_value(struct buffer *filter, const char *value)
{
	for (; *value; value++)
		buffer_printf(filter, strchr("*()\\", *value) ? "\\%02x" : "%c", *value);
}
