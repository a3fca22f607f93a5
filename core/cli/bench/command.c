/*
 * The `bench` command: finds the broker, runs the workloads and prints the results. Main thread. It
 * deletes the destination and the user that it creates, even when it is interrupted.
 */
#include <strings.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/bench/run.h"
#include "cli/commands.h"
#include "cli/http_client.h"
#include "cli/print.h"

/* The workloads that run unless the operands describe a custom one. */
static const struct standard {
	const char *title;
	const char *fields[3];
} standards[] = {
	{"1 producer that waits for each confirm", {"consumers=0"}},
	{"16 such producers, 16 consumers", {"producers=16", "consumers=16"}},
	{"pipelined, end to end", {"window=1000"}},
	{"non-persistent, 128 B", {"window=1000", "persistent=false", "size=128"}},
	{"topic with 20 durable subscribers", {"window=100", "consumers=20", "topic=true"}},
	{"1 MiB messages", {"window=4", "size=1MiB"}},
};

struct bench {
	const struct arguments *arguments;
	enum exit_status status;
	struct bench_target target;
	struct buffer name; /* of the destination, and of any user, that the command creates */
	struct buffer password;
	bool made_user;
	json_t *items;
};

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
	interrupted = number;
}

static void add_random(struct buffer *out, size_t bytes)
{
	char random[16];

	if (getentropy(random, sizeof(random)))
		abort();
	buffer_add_hex(out, (struct slice){random, MIN(bytes, sizeof(random))});
}

/*
 * Creates or deletes the member of `collection` that has the bench's name. Takes ownership of
 * `body`.
 */
static bool call(struct bench *bench, const char *method, const char *collection, json_t *body)
{
	struct rest rest = {.arguments = bench->arguments, .body = body};

	rest_path(&rest, collection);
	rest_path_value(&rest, buffer_string(&bench->name));
	if (!body && strcmp(collection, "users/") != 0)
		rest_parameter(&rest, "force", "true");
	rest.may_take_long = !body; /* a deletion may have many messages to remove */
	rest_call(&rest, method);

	enum exit_status status = rest_drop(&rest);

	bench->status = bench->status ? bench->status : status;
	return !status;
}

/* Chooses the broker's first messaging port: a plain one if it has one, unless `tls` is set. */
static bool choose_port(struct bench_target *target, json_t *listen, const char *url,
			struct status *status)
{
	struct slice plain = slice_of(json_string_value(json_object_get(listen, "messaging")));
	struct slice secure = slice_of(json_string_value(json_object_get(listen, "messaging_tls")));
	struct endpoint remote;
	struct slice address;

	target->tls = target->tls || !endpoint_next(&plain, &address);
	if (target->tls && !endpoint_next(&secure, &address))
		return status_fail(status, STATUS_NOT_FOUND,
				   "The broker has no such port; set listen.messaging, or for TLS "
				   "listen.messaging_tls.");
	if (!endpoint_parse(address, &target->endpoint, status) ||
	    (url && !http_client_host(url, &remote, status)))
		return false;
	if (url)
		memcpy(target->endpoint.host, remote.host, sizeof(remote.host));
	else if (strcmp(target->endpoint.host, "0.0.0.0") == 0 ||
		 strcmp(target->endpoint.host, "::") == 0)
		strcpy(target->endpoint.host, "localhost");
	return true;
}

static void find_port(struct bench *bench)
{
	struct rest rest = {.arguments = bench->arguments};
	struct status status;

	rest_path(&rest, "broker");

	json_t *broker = rest_call(&rest, "GET");

	if (broker && !choose_port(&bench->target, json_object_get(broker, "listen"),
				   rest_url(bench->arguments), &status))
		rest.status = rest_complain(&status);
	bench->status = rest_drop(&rest);
}

/* STOMP cannot log in by a token or the local socket, so a temporary user is created. */
static void make_user(struct bench *bench)
{
	add_random(&bench->password, 16);
	bench->target.user = buffer_string(&bench->name);
	bench->target.password = buffer_string(&bench->password);
	bench->made_user = call(bench, "PUT", "users/",
				json_pack("{s:s, s:s, s:[{s:s, s:[s, s]}]}", "role", "app",
					  "password", bench->target.password, "grants", "pattern",
					  bench->target.user, "rights", "send", "consume"));
}

static void find_target(struct bench *bench, const struct workload *workload)
{
	struct bench_target *target = &bench->target;
	const char *user = getenv("PENSTOCK_USER");
	struct status status;

	target->tls = workload->tls;
	target->destination = workload->destination;
	target->password = getenv("PENSTOCK_PASSWORD");
	if (target->password)
		target->user = user ? user : "admin";
	if (workload->stomp) {
		if (!endpoint_parse(slice_of(workload->stomp), &target->endpoint, &status))
			bench->status = rest_complain(&status);
		return;
	}
	buffer_add_string(&bench->name, "bench-");
	add_random(&bench->name, 4);
	find_port(bench);
	if (!bench->status && !target->password)
		make_user(bench);
}

static json_t *result_json(const char *title, const struct bench_result *result)
{
	const struct latencies *latencies = &result->latencies;
	double seconds = (double)MAX(result->elapsed_us, 1) / 1e6;

	return json_pack("{s:s, s:I, s:f, s:I, s:I, s:I, s:I}", "work", title, "messages",
			 (json_int_t)result->messages, "seconds", seconds, "rate",
			 (json_int_t)((double)result->messages / seconds), "p50_us",
			 (json_int_t)latencies_quantile_us(latencies, 0.5), "p99_us",
			 (json_int_t)latencies_quantile_us(latencies, 0.99), "max_us",
			 (json_int_t)latencies_quantile_us(latencies, 1));
}

static void measure(struct bench *bench, const char *title, const struct workload *workload)
{
	const char *collection = workload->topic ? "topics/" : "queues/";
	struct bench_target target = bench->target;
	struct buffer destination = {0};
	struct bench_result result;
	struct status status;

	if (bench->status || (!workload->stomp && !call(bench, "PUT", collection, json_object())))
		return;
	if (!workload->stomp) {
		buffer_printf(&destination, "/%s/%s", workload->topic ? "topic" : "queue",
			      buffer_string(&bench->name));
		target.destination = buffer_string(&destination);
	}
	if (bench_run(workload, &target, &interrupted, &result, &status))
		json_array_append_new(bench->items, result_json(title, &result));
	else
		bench->status = rest_complain(&status);
	if (!workload->stomp)
		call(bench, "DELETE", collection, NULL);
	buffer_free(&destination);
}

static void measure_standards(struct bench *bench, const struct workload *given)
{
	struct progress progress = {.label = "Measuring"};
	struct status unused;

	for (size_t i = 0; i < COUNT_OF(standards); i++) {
		const struct standard *standard = &standards[i];
		struct workload workload = *given;

		progress_show(&progress, i, COUNT_OF(standards));
		for (size_t j = 0; j < COUNT_OF(standard->fields) && standard->fields[j]; j++)
			workload_read_field(&workload, standard->fields[j], &unused);
		measure(bench, standard->title, &workload);
	}
	progress_end(&progress);
}

static void print_results(const struct bench *bench)
{
	static const struct table_column columns[] = {
		{"WORK", "work", false},
		{"MESSAGES", "messages", true},
		{"A SECOND", "rate", true},
		{"MEDIAN µs", "p50_us", true},
		{"P99 µs", "p99_us", true},
		{"MOST µs", "max_us", true},
		{0},
	};
	json_t *page = json_pack("{s:O}", "items", bench->items);

	if (arguments_has(bench->arguments, OPTION_JSON))
		print_json(page);
	else
		print_table(page, columns, "");
	json_decref(page);
}

static bool read_workload(const struct arguments *arguments, struct workload *workload,
			  bool *is_custom, struct status *status)
{
	array_each(operand, &arguments->operands) {
		if (!workload_read_field(workload, *operand, status))
			return false;
		*is_custom |= strncasecmp(*operand, "seconds=", strlen("seconds=")) != 0 &&
			      strncasecmp(*operand, "tls=", strlen("tls=")) != 0;
	}
	return workload_check(workload, status);
}

static enum exit_status run_bench(const struct arguments *arguments)
{
	struct bench bench = {.arguments = arguments, .items = json_array()};
	struct workload workload = workload_defaults();
	struct status status;
	bool is_custom = false;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	if (read_workload(arguments, &workload, &is_custom, &status))
		find_target(&bench, &workload);
	else
		bench.status = cli_misuse(arguments, "%s", status.detail);
	if (is_custom)
		measure(&bench, "as given", &workload);
	else
		measure_standards(&bench, &workload);
	if (bench.made_user)
		call(&bench, "DELETE", "users/", NULL);
	if (json_array_size(bench.items))
		print_results(&bench);
	json_decref(bench.items);
	buffer_free(&bench.name);
	buffer_free(&bench.password);
	array_free(&workload.headers);
	return bench.status;
}

const struct command bench_commands[] = {
	{"bench", NULL, "[FIELD=VALUE]...", OPTIONS(CLIENT_OPTIONS), run_bench,
	 "Measure the broker's speed, on a queue or topic of its own."},
	{0},
};
