#include "auth/tls/client_certificate.h"

static int attribute_at(const X509_NAME *subject, int index)
{
	return OBJ_obj2nid(X509_NAME_ENTRY_get_object(X509_NAME_get_entry(subject, index)));
}

/* Whether an entry of the subject in [from, to) names a domain, country or organisation. */
static bool has_container(const X509_NAME *subject, int from, int to)
{
	for (int i = from; i < to; i++) {
		int attribute = attribute_at(subject, i);

		if (attribute == NID_domainComponent || attribute == NID_countryName ||
		    attribute == NID_organizationName || attribute == NID_organizationalUnitName)
			return true;
	}
	return false;
}

/*
 * The index of the most specific common name, or -1 if there is none or it is ambiguous. A subject
 * is encoded from the root down, so that is normally the last one. Some tools encode a subject in
 * reverse, which shows in the domain coming after the common names.
 */
static int find_common_name(const X509_NAME *subject)
{
	int first = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
	int count = X509_NAME_entry_count(subject);
	int last = first;

	for (int i = first + 1; i < count; i++)
		if (attribute_at(subject, i) == NID_commonName)
			last = i;
	if (first == last)
		return first;

	bool is_reversed = has_container(subject, last, count);
	int chosen = is_reversed ? first : last;
	int neighbour = is_reversed ? first + 1 : last - 1;
	bool shares_level = X509_NAME_ENTRY_set(X509_NAME_get_entry(subject, chosen)) ==
			    X509_NAME_ENTRY_set(X509_NAME_get_entry(subject, neighbour));

	return shares_level || (is_reversed && has_container(subject, 0, first)) ? -1 : chosen;
}

/* The user name, for the caller to free, or NULL if the certificate names none. */
static char *user_of(const X509 *certificate)
{
	const X509_NAME *subject = X509_get_subject_name(certificate);
	int index = find_common_name(subject);
	uint8_t *text = NULL;

	if (index < 0)
		return NULL;

	int length = ASN1_STRING_to_UTF8(
		&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
	struct slice name = {(const char *)text, (size_t)MAX(length, 0)};
	char *user = name.length && !slice_has(name, '\0') ? slice_to_string(name) : NULL;

	OPENSSL_free(text);
	return user;
}

struct client_certificate *client_certificate_of(const SSL *connection)
{
	if (!connection || !SSL_get0_peer_certificate(connection) ||
	    SSL_get_verify_result(connection) != X509_V_OK)
		return NULL;

	struct client_certificate shown = {.user = user_of(SSL_get0_peer_certificate(connection)),
					   .chain = SSL_get0_verified_chain(connection)};
	struct client_certificate *certificate =
		shown.user ? client_certificate_copy(&shown) : NULL;

	free(shown.user);
	return certificate;
}

struct client_certificate *client_certificate_copy(const struct client_certificate *certificate)
{
	struct client_certificate *copy = NEW(struct client_certificate);

	copy->user = slice_to_string(slice_of(certificate->user));
	copy->chain = memory_require(X509_chain_up_ref(certificate->chain));
	return copy;
}

void client_certificate_free(struct client_certificate *certificate)
{
	if (!certificate)
		return;
	sk_X509_pop_free(certificate->chain, X509_free);
	free(certificate->user);
	free(certificate);
}

bool client_certificate_is_revoked(const struct client_certificate *certificate,
				   const struct pem *revocations)
{
	enum {
		LISTED = 1 /* 2 means removeFromCRL */
	};

	array_each(list, &revocations->crls)
		for (int i = 0; i < sk_X509_num(certificate->chain); i++)
			if (X509_CRL_get0_by_cert(*list, NULL,
						  sk_X509_value(certificate->chain, i)) == LISTED)
				return true;
	return false;
}
