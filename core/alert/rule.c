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

/* No list has all the warnings' codes, so a code is known by the kind that it starts with. */
static bool check_cause(const struct alert_attributes *rule, struct slice word,
			struct status *status)
{
	struct nearest nearest = {.typed = text_excerpt(word)};

	if (subject_kind_of_warning(word) != SUBJECT_BROKER || slice_is(word, "open_without_tls"))
		return true;
	for (enum cause cause = 0; cause < CAUSE_EMPTY; cause++) {
		if (slice_fits(slice_of(cause_names[cause]), word))
			return cause < CAUSE_TAKING_TURNS || rule_has_threshold(rule) ||
			       status_fail(
				       status, STATUS_INVALID,
				       "The cause \"%s\" never needs attention; set min_depth or "
				       "min_age_ms as well.",
				       cause_names[cause]);
		nearest_consider(&nearest, cause_names[cause]);
	}
	return status_fail(status, STATUS_INVALID,
			   "There is no cause \"%.*s\"; did you mean \"%s\"?",
			   SLICE_ARGS(nearest.typed), nearest.word);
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

	if (subject_is_destination(subject->kind)) {
		if (!(rule_has_threshold(rule) ? reaches_threshold(rule, condition)
					       : condition->needs_attention) ||
		    !admits(rule->pattern, name_matches, subject->name))
			return false;
	} else if (!*rule->subjects && (*rule->pattern || rule_has_threshold(rule))) {
		return false;
	}
	return admits_kind(rule, subject->kind) &&
	       admits(rule->causes, cause_matches, condition->cause);
}
