/* The TLS certificates in force. Loop thread. */
#include "http/api/resources.h"
#include "http/json/output.h"

/* Sets the field to the text, and empties the buffer. */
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

static void list_certificates(struct exchange *exchange)
{
	const struct admin *admin = exchange->op.admin;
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

static void show_authority(struct exchange *exchange)
{
	const struct certificates *certificates = exchange->op.admin->certificates;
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

static const struct shape shapes[] = {
	{"Certificate",
	 .fields = "use:string subject:string issuer:string hosts:string starts_at:time? "
		   "expires_at:time? fingerprint:string file:string generated:boolean"},
};

static const struct http_route routes[] = {
	{"GET", "certificates", list_certificates, ALL(OBSERVE),
	 .summary = "List the TLS certificates in force.", .parameters = PAGED,
	 .item = "Certificate"},
	{"GET", "certificates/authority", show_authority, LOGIN,
	 .summary = "Get the certificate that clients have to trust.",
	 .content_type = "application/x-pem-file"},
};

const struct http_resource certificates_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
