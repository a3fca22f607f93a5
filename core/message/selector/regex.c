#include "message/selector/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
	/* A step costs one more for each this many bytes that it may have to read. */
	BYTES_PER_STEP = 1024,
	/* A class is searched for each character, so this much of it costs a further pass. */
	ITEM_BYTES_PER_PASS = 32,
	BACKTRACKING_KIB = 1024,
};

struct regex {
	pcre2_code *code;
};

/* One call of the library. */
struct regex_run {
	pcre2_match_context *context;
	pcre2_match_data *match;
	size_t *steps_left;
	size_t replacement_bytes; /* read anew at each match, even if they expand to nothing */
};

static PCRE2_SPTR bytes_of(struct slice text)
{
	return (PCRE2_SPTR)(text.length ? text.data : "");
}

struct regex *regex_compile(struct slice pattern)
{
	const uint32_t options =
		PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
	PCRE2_SIZE offset;
	int error;
	pcre2_code *code =
		pcre2_compile(bytes_of(pattern), pattern.length, options, &error, &offset, NULL);

	if (!code)
		return NULL;
	struct regex *regex = NEW(struct regex);

	regex->code = code;
	return regex;
}

void regex_free(struct regex *regex)
{
	if (regex)
		pcre2_code_free(regex->code);
	free(regex);
}

size_t regex_footprint_bytes(const struct regex *regex)
{
	size_t bytes = 0;

	pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &bytes);
	return sizeof(*regex) + bytes;
}

/*
 * Called before each item of the pattern. PCRE2's own match limit is not enough, since it starts
 * again at each position of the text.
 */
static int spend_step(pcre2_callout_block *block, void *context)
{
	const struct regex_run *run = context;
	size_t passes = 1 + block->next_item_length / ITEM_BYTES_PER_PASS;
	size_t cost =
		1 + (passes * block->subject_length + run->replacement_bytes) / BYTES_PER_STEP;

	if (*run->steps_left < cost)
		return PCRE2_ERROR_CALLOUT;
	*run->steps_left -= cost;
	return 0;
}

/* Call finish_run() whatever the result. */
static bool start_run(struct regex_run *run, const struct regex *regex, size_t *steps_left)
{
	run->steps_left = steps_left;
	run->context = pcre2_match_context_create(NULL);
	run->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
	if (!run->context || !run->match)
		return false;
	pcre2_set_callout(run->context, spend_step, run);
	pcre2_set_heap_limit(run->context, BACKTRACKING_KIB);
	return true;
}

static void finish_run(struct regex_run *run)
{
	pcre2_match_context_free(run->context);
	pcre2_match_data_free(run->match);
}

enum regex_result regex_find(const struct regex *regex, struct slice text, bool skips_empty,
			     struct regex_span *span, size_t *steps_left)
{
	struct regex_run run = {0};
	int groups = PCRE2_ERROR_NOMEMORY;

	if (start_run(&run, regex, steps_left))
		groups = pcre2_match(regex->code, bytes_of(text), text.length, span->end,
				     skips_empty ? PCRE2_NOTEMPTY_ATSTART : 0, run.match,
				     run.context);
	if (groups > 0) {
		const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(run.match);

		*span = (struct regex_span){.start = offsets[0], .end = offsets[1]};
	}
	finish_run(&run);
	if (groups > 0)
		return REGEX_MATCHED;
	return groups == PCRE2_ERROR_NOMATCH ? REGEX_UNMATCHED : REGEX_FAILED;
}

bool regex_replace(struct buffer *out, const struct regex *regex, struct slice text,
		   struct regex_replacement replacement, size_t *steps_left)
{
	const uint32_t options =
		PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_EXTENDED | PCRE2_SUBSTITUTE_UNSET_EMPTY;
	PCRE2_SIZE length = replacement.max_result_bytes + 1;
	char *result = memory_allocate(length);
	struct regex_run run = {.replacement_bytes = replacement.text.length};
	bool replaced =
		start_run(&run, regex, steps_left) &&
		pcre2_substitute(regex->code, bytes_of(text), text.length, 0, options, run.match,
				 run.context, bytes_of(replacement.text), replacement.text.length,
				 (PCRE2_UCHAR *)result, &length) >= 0;

	if (replaced)
		buffer_add(out, (struct slice){result, length});
	finish_run(&run);
	free(result);
	return replaced;
}
