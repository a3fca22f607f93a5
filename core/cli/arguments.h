/*
 * The command line's grammar: `penstock NOUN [VERB] [OPERAND]... [OPTION]...`. Main thread.
 * Commands and options are tables, from which parsing, `--help`, completion and the manual page all
 * come.
 */
#pragma once

#include "base/array.h"
#include "base/slice.h"

enum exit_status {
	EXIT_DONE,
	EXIT_REFUSED,
	EXIT_USAGE,
	EXIT_UNREACHABLE,
};

/* X(constant, name, the placeholder of its value or NULL for a flag, help) */
#define OPTION_TABLE(X)                                                                            \
	X(TOPIC, "topic", NULL, "NAME is a topic, not a queue")                                    \
	X(SUBSCRIPTION, "subscription", "ID", "NAME is a topic, and this is its subscription")     \
	X(TO, "to", "NAME", "the target queue, topic or store")                                    \
	X(TO_TOPIC, "to-topic", NULL, "the target is a topic")                                     \
	X(TO_SUBSCRIPTION, "to-subscription", "ID",                                                \
	  "the target is this subscription of that topic")                                         \
	X(AUTO_PAUSE, "auto-pause", NULL, "hold both ends paused while the job runs")              \
	X(PRIORITY, "priority", "N", "0 (lowest) to 9")                                            \
	X(FILE, "file", "PATH", "read this file; - is standard input")                             \
	X(PROPERTY, "property", "KEY=VALUE", "a string; or typed, as KEY:=2.5 or KEY:=long:7")     \
	X(CONTENT_TYPE, "content-type", "TYPE", "such as \"text/plain; charset=Shift_JIS\"")       \
	X(CORRELATION_ID, "correlation-id", "TEXT", "the correlation id")                          \
	X(TTL_MS, "ttl-ms", "N", "expire after this long")                                         \
	X(DELAY_MS, "delay-ms", "N", "deliver no sooner than this")                                \
	X(TRANSIENT, "non-persistent", NULL, "let a restart forget it")                            \
	X(BODY, "body", NULL, "print only the body, as it is")                                     \
	X(ORIGINAL, "original", NULL, "the message as it was before it was edited")                \
	X(RETAINED, "retained", NULL, "of the messages that retain_ms has kept")                   \
	X(RETRY, "retry", NULL, "also return the dead letter to where it failed")                  \
	X(OUTPUT, "output", "PATH", "write to this file; - is standard output")                    \
	X(SKIP_BAD, "skip-bad", NULL, "leave out bad lines, and import the rest")                  \
	X(IN_BATCHES, "in-batches", NULL,                                                          \
	  "for a file of any size: check it, then import as it goes")                              \
	X(START_OVER, "start-over", NULL,                                                          \
	  "import every line, also those that an interrupted run imported")                        \
	X(REPLACE, "replace", NULL, "attributes that the file leaves out are no longer set")       \
	X(AUTO_CREATED, "auto-created", NULL, "also the destinations that were only auto-created") \
	X(PROPERTIES, "properties", "FILE",                                                        \
	  "a file of placeholders, users or groups; may be repeated")                              \
	X(ID, "id", "ID", "only this message; may be repeated")                                    \
	X(SELECTOR, "selector", "TEXT", "a JMS selector, such as \"region = 'east'\"")             \
	X(TEXT, "text", "TEXT", "only messages with this in the body")                             \
	X(TOPICS, "topics", "FILTER", "only messages of these topics, as in a/+/c or a.*.c")       \
	X(SPELLING, "spelling", "WHOSE", "the topics are as mqtt or as the broker spells them")    \
	X(STATES, "states", "LIST", "of ready, scheduled, in_flight, retrying, held")              \
	X(KINDS, "kinds", "LIST", "of normal, undeliverable, expired, evicted")                    \
	X(ORIGIN, "origin", "NAME", "only messages that came from there")                          \
	X(ORIGIN_SUBSCRIPTION, "origin-subscription", "ID",                                        \
	  "the origin is this subscription of that topic")                                         \
	X(CAUSE, "cause", "TEXT", "only dead letters with exactly this cause")                     \
	X(JOB, "job", "ID", "only messages that this job brought")                                 \
	X(USER, "user", "NAME", "only what this user did")                                         \
	X(ACTION, "action", "WORD", "only this action, such as pause")                             \
	X(SUBJECT, "subject", "NAME", "only what was done to this")                                \
	X(BEFORE, "before", "TIME", "only those from before then")                                 \
	X(AFTER, "after", "TIME", "only those from after then")                                    \
	X(LEFT_BEFORE, "left-before", "TIME", "only messages that left the queue before then")     \
	X(LEFT_AFTER, "left-after", "TIME", "only messages that left the queue after then")        \
	X(LEFT_BY, "left-by", "LIST", "of acknowledged, expired, evicted, failed")                 \
	X(CONSUMER, "consumer", "NAME", "only what this user or client id acknowledged")           \
	X(NEWEST, "newest", NULL, "list the newest first")                                         \
	X(SEARCH, "search", "TEXT", "only those with this text in them")                           \
	X(SORT, "sort", "FIELD", "such as name or depth; -depth for falling order")                \
	X(LIMIT, "limit", "N", "at most this many")                                                \
	X(DRY_RUN, "dry-run", NULL, "count, and change nothing")                                   \
	X(MARK, "mark", "MARK", "only the messages that this dry run counted")                     \
	X(RELEASE, "release", NULL, "close the connections that hold selected messages")           \
	X(RATE, "rate", "N", "at most this many messages a second")                                \
	X(NO_WAIT, "no-wait", NULL, "return once the job is accepted")                             \
	X(WAIT, "wait", NULL, "wait for the job to end")                                           \
	X(SCOPE, "scope", "WHO", "all (the default), producers or consumers")                      \
	X(REASON, "reason", "TEXT", "why, for the audit trail and whoever finds it so")            \
	X(ROLE, "role", "ROLE", "admin, operator, viewer, app or backup")                          \
	X(GRANT, "grant", "RIGHTS=PATTERN",                                                        \
	  "such as send,consume=orders.>, or for a viewer =orders.>; may be repeated")             \
	X(EVERYWHERE, "everywhere", NULL,                                                          \
	  "drop the grants, so the role holds on every destination")                               \
	X(NO_PASSWORD, "no-password", NULL, "it logs in by a certificate or a directory")          \
	X(OWNER, "owner", "USER", "whose it is")                                                   \
	X(PERMANENT, "permanent", NULL, "delete for good, and keep nothing in the trash")          \
	X(FORCE, "force", NULL, "even if that loses data or cancels consumers")                    \
	X(EXPECT_MESSAGES, "expect-messages", "N", "refuse if it holds more messages")             \
	X(EXPECT_SUBSCRIPTIONS, "expect-subscriptions", "N",                                       \
	  "refuse if it has more durable subscriptions")                                           \
	X(ETAG, "etag", NULL, "print only the tag of the configuration, for --if-match")           \
	X(IF_MATCH, "if-match", "TAG", "refuse if the configuration no longer has this tag")       \
	X(IF_NEW, "if-new", NULL, "refuse if it exists already")                                   \
	X(YES, "yes", NULL, "do not ask on a terminal")                                            \
	X(SALVAGE, "salvage", "DIR", "make a new data directory of all that can be saved")         \
	X(REPAIR, "repair", NULL, "delete the stored bodies that no message needs")                \
	X(ACCEPT_LOSS, "accept-loss", NULL, "go on though PostgreSQL lacks confirmed commits")     \
	X(CONFIG, "config", "FILE", "read settings from this file (or PENSTOCK_CONFIG)")           \
	X(SET, "set", "KEY=VALUE", "a setting, which wins over the file; may be repeated")         \
	X(PAUSED, "paused", NULL, "start with the whole broker paused")                            \
	X(STANDBY, "standby", NULL, "wait until no other broker has the store, then serve")        \
	X(DATA, "data", "DIR", "the broker's data directory (or PENSTOCK_DATA)")                   \
	X(URL, "url", "URL", "the broker's address (or PENSTOCK_URL)")                             \
	X(ONCE, "once", NULL, "print once, and end")                                               \
	X(CSV, "csv", NULL, "print the list as CSV")                                               \
	X(JSON, "json", NULL, "print the API's JSON")

#define OPTION_CONSTANT(constant, name, value, help) OPTION_##constant,
enum option_id {
	OPTION_TABLE(OPTION_CONSTANT) OPTION_COUNT
};
#undef OPTION_CONSTANT

/* Makes a list of options, which OPTION_COUNT ends. NULL also serves as the empty list. */
#define OPTIONS(...) ((const enum option_id[]){__VA_ARGS__, OPTION_COUNT})

bool option_list_has(const enum option_id *list, enum option_id option);

struct arguments;

struct command {
	const char *noun; /* NULL ends a table */
	const char *verb; /* NULL for a command of one word */
	/*
	 * The operands' names, space-separated. One in brackets is optional, and "..." lets the
	 * last repeat.
	 */
	const char *operands;
	const enum option_id *options;
	enum exit_status (*run)(const struct arguments *arguments);
	const char *summary; /* NULL hides the command from the help */
};

typedef ARRAY_OF(const struct command *) command_list;

struct arguments {
	const command_list *commands; /* every command of the program */
	const struct command *command;
	ARRAY_OF(const char *) operands;
	/* Each option's values in the order given; a flag has "" for each use. */
	ARRAY_OF(const char *) values[OPTION_COUNT];
};

/* Parses the arguments and runs the command. `tables` ends with NULL. */
enum exit_status cli_main(const struct command *const *tables, int argc, char **argv);

bool arguments_has(const struct arguments *arguments, enum option_id option);

/* The option's last value, or NULL if it was not given. */
const char *arguments_text(const struct arguments *arguments, enum option_id option);

const char *option_name(enum option_id option);
bool option_takes_value(enum option_id option);

/* Prints the sentence to standard error, and returns `status`. */
enum exit_status cli_complain(enum exit_status status, const char *sentence);

/* Prints a sentence and the command's usage to standard error, and returns EXIT_USAGE. */
PRINTF_LIKE(2)
enum exit_status cli_misuse(const struct arguments *arguments, const char *format, ...);
