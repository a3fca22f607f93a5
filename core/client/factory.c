/*
 * Connection factories: the addresses, login and options that a connection is opened with. One
 * thread at a time. Each connection works on its own copy.
 */
#include "base/limits.h"
#include "client/client.h"
#include "format/timestamp.h"
#include "format/url.h"
#include "os/clock.h"

static const struct {
	int64_t default_value;
	int64_t lowest;
	int64_t highest;
} options[] = {
	[PENSTOCK_PREFETCH] = {1000, 0, INT16_MAX},
	[PENSTOCK_RECONNECT_MS] = {-1, -1, YEAR_MS},
	[PENSTOCK_HEART_BEAT_MS] = {30000, 100, DAY_MS},
	[PENSTOCK_TIMEOUT_MS] = {30000, 1, YEAR_MS},
	[PENSTOCK_SEND_TIMEOUT_MS] = {-1, -1, YEAR_MS},
	[PENSTOCK_MESSAGE_BYTES] = {128 * MIB, KIB, GIB},
};

int64_t deadline_after(int64_t ms)
{
	return ms < 0 ? NO_DEADLINE : clock_steady_ms() + MIN(ms, 100 * YEAR_MS);
}

enum {
	LIMIT_ADDRESSES = 256
};

void string_set(char **string, const char *value)
{
	char *copy = value ? slice_to_string(slice_of(value)) : NULL;

	free(*string);
	*string = copy;
}

static bool parse_address(struct slice text, struct broker_address *address, struct status *status)
{
	struct url url = url_split(text);

	address->tls = slice_is_any_case(url.scheme, "ssl");
	/* The refusal does not quote the URL, which may hold a password. */
	if ((!address->tls && !slice_is_any_case(url.scheme, "tcp")) || url.path.data ||
	    slice_has(text, '?') || url.login.data)
		return status_fail(
			status, STATUS_INVALID,
			"The URL must be such as tcp://HOST:61616 or ssl://HOST:61617, with "
			"commas between several; set options and the login on the factory.");
	return endpoint_parse(url.address, &address->endpoint, status);
}

static penstock_status add_address(penstock_factory *factory, struct slice text)
{
	struct broker_address address;
	struct status fault;

	if (!parse_address(text, &address, &fault))
		return client_fail(PENSTOCK_INVALID, "%s", fault.detail);
	array_push(&factory->addresses, address);
	return PENSTOCK_OK;
}

static bool has_address(const penstock_factory *factory, const struct broker_address *address)
{
	array_each(known, &factory->addresses)
		if (known->tls == address->tls &&
		    strcmp(known->endpoint.host, address->endpoint.host) == 0 &&
		    strcmp(known->endpoint.port, address->endpoint.port) == 0)
			return true;
	return false;
}

/*
 * Addresses whose scheme differs from the current socket's are ignored, so a broker cannot
 * downgrade a client from TLS.
 */
void factory_add_cluster_nodes(penstock_factory *factory, struct slice urls, bool tls)
{
	struct status unused;

	for (struct slice url;
	     factory->addresses.count < LIMIT_ADDRESSES && endpoint_next(&urls, &url);) {
		struct broker_address address;

		if (parse_address(url, &address, &unused) && address.tls == tls &&
		    !has_address(factory, &address))
			array_push(&factory->addresses, address);
	}
}

penstock_status penstock_factory_create(const char *url, penstock_factory **factory)
{
	struct slice rest = slice_of(url ? url : "");
	penstock_status status = PENSTOCK_OK;

	*factory = NEW(penstock_factory);
	for (size_t i = 0; i < COUNT_OF(options); i++)
		(*factory)->options[i] = options[i].default_value;
	for (struct slice part; !status && slice_next_part(&rest, ',', &part);)
		status = add_address(*factory, slice_trim(part));
	if (status) {
		penstock_factory_free(*factory);
		*factory = NULL;
	}
	return status;
}

penstock_factory *factory_copy(const penstock_factory *factory)
{
	penstock_factory *copy = NEW(penstock_factory);

	array_each(address, &factory->addresses)
		array_push(&copy->addresses, *address);
	penstock_factory_set_login(copy, factory->user, factory->password);
	penstock_factory_set_client_id(copy, factory->client_id);
	penstock_factory_set_tls(copy, factory->ca_file, factory->certificate_file);
	memcpy(copy->options, factory->options, sizeof(copy->options));
	return copy;
}

void penstock_factory_free(penstock_factory *factory)
{
	if (!factory)
		return;
	array_free(&factory->addresses);
	penstock_factory_set_login(factory, NULL, NULL);
	penstock_factory_set_client_id(factory, NULL);
	penstock_factory_set_tls(factory, NULL, NULL);
	free(factory);
}

void penstock_factory_set_login(penstock_factory *factory, const char *user, const char *password)
{
	if (factory->password)
		explicit_bzero(factory->password, strlen(factory->password));
	string_set(&factory->user, user);
	string_set(&factory->password, password);
}

void penstock_factory_set_client_id(penstock_factory *factory, const char *client_id)
{
	string_set(&factory->client_id, client_id);
}

void penstock_factory_set_tls(penstock_factory *factory, const char *ca_file,
			      const char *certificate_file)
{
	string_set(&factory->ca_file, ca_file);
	string_set(&factory->certificate_file, certificate_file);
}

penstock_status penstock_factory_set(penstock_factory *factory, penstock_option option,
				     int64_t value)
{
	if ((size_t)option >= COUNT_OF(options))
		return client_fail(PENSTOCK_INVALID, "This version has no option %d.", (int)option);
	if (value < options[option].lowest || value > options[option].highest)
		return client_fail(PENSTOCK_INVALID, "That option takes a value from %lld to %lld.",
				   (long long)options[option].lowest,
				   (long long)options[option].highest);
	factory->options[option] = value;
	return PENSTOCK_OK;
}
