#include "auth/tls/local_ca.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "auth/crypto/random.h"
#include "auth/tls/pem.h"
#include "format/endpoint.h"
#include "format/keywords.h"
#include "os/file.h"

#define AUTHORITY_KEY_FILE "ca-key.pem"

enum {
	AUTHORITY_DAYS = 20 * 365,
	ISSUED_DAYS = 397, /* the most that some browsers accept */
	SERIAL_BITS = 127,
};

struct extension {
	int nid;
	const char *value;
};

static void add_name(struct buffer *names, struct slice name)
{
	for (size_t i = 0; i < name.length; i++)
		if (name.data[i] <= ' ' || name.data[i] > '~' || name.data[i] == ',')
			return;
	if (name.length)
		buffer_printf(names, "%s%.*s", names->length ? "," : "", SLICE_ARGS(name));
}

/*
 * Lists this machine's names and addresses. IPv6 addresses are often temporary, so they are left to
 * `node.aliases`.
 */
static void add_own_names(struct buffer *names, const struct settings *settings)
{
	struct slice aliases = slice_of(settings->node_aliases);
	char text[HOST_NAME_MAX + 1] = "";
	struct ifaddrs *interfaces = NULL;

	buffer_add_string(names, "localhost,::1");
	gethostname(text, sizeof(text) - 1);
	add_name(names, slice_of(text));
	if (!strchr(settings->node_name, ':'))
		add_name(names, slice_of(settings->node_name));
	for (struct slice alias; keywords_next(&aliases, &alias);)
		add_name(names, alias);
	if (getifaddrs(&interfaces))
		add_name(names, SLICE("127.0.0.1"));
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
		if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET)
			add_name(names,
				 slice_of(inet_ntop(
					 AF_INET,
					 &((struct sockaddr_in *)(void *)each->ifa_addr)->sin_addr,
					 text, sizeof(text))));
	freeifaddrs(interfaces);
}

static bool has_names(X509 *certificate, struct slice names)
{
	bool has = true;

	for (struct slice name; has && keywords_next(&names, &name);) {
		char *text = slice_to_string(name);

		has = (host_is_address(name)
			       ? X509_check_ip_asc(certificate, text, 0)
			       : X509_check_host(certificate, text, 0, X509_CHECK_FLAG_NO_WILDCARDS,
						 NULL)) == 1;
		free(text);
	}
	return has;
}

static bool is_valid_for(const X509 *certificate, int days)
{
	time_t then = time(NULL) + (time_t)days * 24 * 60 * 60;

	return X509_cmp_current_time(X509_get0_notBefore(certificate)) < 0 &&
	       X509_cmp_time(X509_get0_notAfter(certificate), &then) > 0;
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
	X509V3_CTX context;
	bool added = true;

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (const struct extension *each = extensions; added && each->value; each++) {
		X509_EXTENSION *extension =
			X509V3_EXT_conf_nid(NULL, &context, each->nid, each->value);

		added = extension && X509_add_ext(certificate, extension, -1);
		X509_EXTENSION_free(extension);
	}
	return added;
}

/*
 * Gives `made` a new key and a certificate signed by `issuer`, which is `made` itself for the
 * authority.
 */
static bool certify(struct pem *made, const struct pem *issuer, const char *name, int days,
		    const struct extension *extensions)
{
	X509 *certificate = memory_require(X509_new());
	BIGNUM *serial = memory_require(BN_new());

	pem_free(made);
	array_push(&made->certificates, certificate);
	made->key = EVP_EC_gen("P-256");

	X509 *signer = issuer->certificates.items[0];
	/* Validity starts a day early, for clients whose clocks are behind. */
	bool done = made->key && X509_set_version(certificate, X509_VERSION_3) &&
		    BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ANY, BN_RAND_BOTTOM_ANY) &&
		    BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
		    X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
		    X509_time_adj_ex(X509_getm_notAfter(certificate), days - 1, 0, NULL) &&
		    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN",
					       MBSTRING_ASC, (const uint8_t *)name, -1, -1, 0) &&
		    X509_set_issuer_name(certificate, X509_get_subject_name(signer)) &&
		    X509_set_pubkey(certificate, made->key) &&
		    add_extensions(certificate, signer, extensions) &&
		    X509_sign(certificate, issuer->key, EVP_sha256());

	BN_free(serial);
	return done;
}

static bool fail_to_issue(struct status *status)
{
	return status_fail(
		status, STATUS_SYSTEM,
		"Cannot make a certificate: %s; check node.aliases, or set tls.certificate.",
		pem_last_error());
}

static bool open_authority(const char *directory, struct pem *authority, struct status *status)
{
	static const struct extension extensions[] = {
		{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
		{NID_key_usage, "critical,keyCertSign,cRLSign"},
		{NID_subject_key_identifier, "hash"},
		{0},
	};
	struct path path = path_in(directory, AUTHORITY_KEY_FILE);
	struct buffer name = {0};

	/* A damaged authority is an error. Replacing it would make clients distrust the broker. */
	if (access(path.text, F_OK) == 0)
		return pem_read_certificates(authority, path.text, status) &&
		       pem_read_key(authority, path.text, status);
	buffer_add_string(&name, "Penstock authority ");
	random_add_text(&name, 8);

	bool made = certify(authority, authority, buffer_string(&name), AUTHORITY_DAYS, extensions);

	buffer_free(&name);
	return made ? pem_write(authority, path.text, status) : fail_to_issue(status);
}

static bool issue(const char *path, const struct pem *authority, struct slice names,
		  struct status *status)
{
	struct buffer alternatives = {0};
	struct pem issued = {0};

	for (struct slice name; keywords_next(&names, &name);)
		buffer_printf(&alternatives, "%s%s:%.*s", alternatives.length ? "," : "",
			      host_is_address(name) ? "IP" : "DNS", SLICE_ARGS(name));

	const struct extension extensions[] = {
		{NID_basic_constraints, "critical,CA:FALSE"},
		{NID_key_usage, "critical,digitalSignature"},
		{NID_ext_key_usage, "serverAuth"},
		{NID_subject_key_identifier, "hash"},
		{NID_authority_key_identifier, "keyid"},
		{NID_subject_alt_name, buffer_string(&alternatives)},
		{0},
	};
	bool made = certify(&issued, authority, "Penstock", ISSUED_DAYS, extensions) ||
		    fail_to_issue(status);

	array_push(&issued.certificates,
		   memory_require(X509_dup(authority->certificates.items[0])));
	made = made && pem_write(&issued, path, status);
	pem_free(&issued);
	buffer_free(&alternatives);
	return made;
}

static bool is_current(const char *path, const struct pem *authority, struct slice names)
{
	struct pem issued = {0};
	struct status unused;
	bool current = pem_read_certificates(&issued, path, &unused) &&
		       pem_read_key(&issued, path, &unused) &&
		       X509_verify(issued.certificates.items[0], authority->key) == 1 &&
		       is_valid_for(issued.certificates.items[0], RENEW_DAYS + 1) &&
		       has_names(issued.certificates.items[0], names);

	ERR_clear_error();
	pem_free(&issued);
	return current;
}

bool local_ca_ensure_certificate(const char *directory, const struct settings *settings,
				 struct status *status)
{
	struct path public = path_in(directory, AUTHORITY_FILE);
	struct path issued = path_in(directory, ISSUED_FILE);
	struct pem authority = {0};
	struct buffer names = {0};

	add_own_names(&names, settings);

	bool provided = open_authority(directory, &authority, status);

	if (provided && (!is_current(issued.text, &authority, buffer_slice(&names)) ||
			 access(public.text, F_OK)))
		provided = pem_write(&(struct pem){.certificates = authority.certificates},
				     public.text, status) &&
			   issue(issued.text, &authority, buffer_slice(&names), status);
	pem_free(&authority);
	buffer_free(&names);
	return provided;
}
