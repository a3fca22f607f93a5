#include "alert/rule.h"

#include "base/text.h"
#include "format/keywords.h"

/* An empty list admits everything. */
static bool admits(const char *list, bool (*matches)(struct slice word, struct slice value),
		   struct slice value)
{
	struct slice rest = slice_of(list);
	bool is_empty = true;

	for (struct slice word; keywords_next(&rest, &word); is_empty = false)
		if (matches(word, value))
			return true;
	return is_empty;
}

static bool admits_kind(const struct alert_attributes *rule, enum subject_kind kind)
{
	return admits(rule->subjects, slice_equal_any_case, slice_of(subject_kind_names[kind]));
}

static bool check_subject(struct slice word, struct status *status)
{
	int index;

	return keywords_choose(subject_kind_names, word, "Each of subjects", &index, status);
}

/* The causes whose subject is no destination. Their kinds follow from their codes. */
static const char *const warning_codes[] = {
	"paused",        "open_without_tls", "disk_low",           "memory_low",
	"store_away",    "store_slow",       "store_unsafe",       "history_gave_way",
	"node_down",     "bridge_down",      "certificate_expiry", "token_expiry",
	"backup_failed", "backup_directory", "backup_overdue",     "oidc_provider_down",
	"alert_failing",
};

/* Whether the rule can choose any subject of that kind. A topic has no depth or age of its own. */
static bool covers(const struct alert_attributes *rule, enum subject_kind kind)
{
	if (kind == SUBJECT_TOPIC && rule_has_threshold(rule))
		return false;
	if (!subject_is_destination(kind) && !*rule->subjects)
		return !*rule->pattern && !rule_has_threshold(rule);
	return admits_kind(rule, kind);
}

/* A search for the conditions that one word of `causes` stands for. */
struct cause_search {
	const struct alert_attributes *rule;
	struct slice word;
	struct nearest nearest;
	bool can_fire;
	const char *uncovered_kind; /* of the first match that the rule leaves out */
	const char *harmless_cause; /* a match that never needs attention */
};

static void consider(struct cause_search *search, enum subject_kind kind, const char *cause,
		     bool may_need_attention)
{
	nearest_consider(&search->nearest, cause);
	if (!slice_fits(slice_of(cause), search->word))
		return;
	if (!may_need_attention && !rule_has_threshold(search->rule))
		search->harmless_cause = cause;
	else if (covers(search->rule, kind))
		search->can_fire = true;
	else if (!search->uncovered_kind)
		search->uncovered_kind = subject_kind_names[kind];
}

static bool check_cause(const struct alert_attributes *rule, struct slice word,
			struct status *status)
{
	struct cause_search search = {
		.rule = rule, .word = word, .nearest.typed = text_excerpt(word)};

	for (enum cause cause = 0; cause < CAUSE_EMPTY; cause++) {
		consider(&search, SUBJECT_QUEUE, cause_names[cause], cause < CAUSE_TAKING_TURNS);
		consider(&search, SUBJECT_SUBSCRIPTION, cause_names[cause],
			 cause < CAUSE_TAKING_TURNS);
	}
	consider(&search, SUBJECT_TOPIC, cause_names[CAUSE_PAUSED], true);
	for (size_t i = 0; i < COUNT_OF(warning_codes); i++)
		consider(&search, subject_kind_of_warning(slice_of(warning_codes[i])),
			 warning_codes[i], true);
	if (search.can_fire)
		return true;
	if (search.uncovered_kind)
		return status_fail(status, STATUS_INVALID,
				   "The cause \"%.*s\" cannot fire, since other attributes exclude "
				   "its subject; add %s to subjects.",
				   SLICE_ARGS(search.nearest.typed), search.uncovered_kind);
	if (search.harmless_cause)
		return status_fail(status, STATUS_INVALID,
				   "The cause \"%s\" never needs attention; set min_depth or "
				   "min_age_ms as well.",
				   search.harmless_cause);
	return status_fail(status, STATUS_INVALID,
			   "There is no cause \"%.*s\"; did you mean \"%s\"?",
			   SLICE_ARGS(search.nearest.typed), search.nearest.word);
}

static bool check_filters_apply(const struct alert_attributes *rule, struct status *status)
{
	bool has_queues =
		admits_kind(rule, SUBJECT_QUEUE) || admits_kind(rule, SUBJECT_SUBSCRIPTION);

	return has_queues ||
	       (!rule_has_threshold(rule) &&
		(!*rule->pattern || admits_kind(rule, SUBJECT_TOPIC))) ||
	       status_fail(status, STATUS_INVALID,
			   "pattern, min_depth and min_age_ms choose among queues; add queue to "
			   "subjects.");
}

bool rule_check(const struct alert_attributes *rule, struct status *status)
{
	struct slice word;

	for (struct slice rest = slice_of(rule->subjects); keywords_next(&rest, &word);)
		if (!check_subject(word, status))
			return false;
	for (struct slice rest = slice_of(rule->pattern); keywords_next(&rest, &word);)
		if (!name_check_pattern(word, status))
			return false;
	for (struct slice rest = slice_of(rule->causes); keywords_next(&rest, &word);)
		if (!check_cause(rule, word, status))
			return false;
	return check_filters_apply(rule, status);
}

static bool cause_matches(struct slice word, struct slice cause)
{
	return slice_fits(cause, word);
}

/* The null of each threshold is below every depth and age. */
static bool reaches_threshold(const struct alert_attributes *rule,
			      const struct condition *condition)
{
	return (int64_t)condition->depth >= rule->min_depth &&
	       condition->age_ms >= rule->min_age_ms;
}

bool rule_chooses(const struct alert_attributes *rule, const struct condition *condition)
{
	const struct alert_subject *subject = &condition->subject;
	bool is_notable = rule_has_threshold(rule) ? reaches_threshold(rule, condition)
						   : condition->needs_attention;

	if (subject_is_destination(subject->kind) &&
	    !(is_notable && admits(rule->pattern, name_matches, subject->name)))
		return false;
	return covers(rule, subject->kind) && admits(rule->causes, cause_matches, condition->cause);
}
