#include "auth/members.h"

struct member {
	struct named named;
	struct link link;
	enum auth_source source;
	struct principal *principal;
	bool is_stored; /* the principal is a stored user's, whose rights the directory has no say
			   in */
	struct password_version password_version;
	struct digest accepted;
	int64_t accepted_ms;
	int64_t checked_ms;
	char name[];
};

void members_init(struct members *members, struct directories *directories,
		  const struct settings *settings)
{
	*members = (struct members){.directories = directories, .settings = settings};
	list_init(&members->by_age);
}

static struct member *find(const struct members *members, struct slice name)
{
	return name_map_find(&members->by_name, name, struct member);
}

static void drop(struct members *members, struct member *member)
{
	if (!member)
		return;
	if (!member->is_stored) {
		member->principal->revoked = true;
		members->rights_changed |= member->principal->references > 1;
	}
	name_map_remove(&members->by_name, &member->named);
	link_remove(&member->link);
	principal_release(member->principal);
	free(member);
}

void members_free(struct members *members)
{
	list_each(member, &members->by_age, struct member, link)
		drop(members, member);
}

static void set_role(struct members *members, struct member *member, enum role role)
{
	members->rights_changed |= member->principal->rights.role != role;
	member->principal->rights.role = role;
}

static struct member *add(struct members *members, const struct member_state *state,
			  const struct user *stored)
{
	struct member *member = memory_zeroed(1, sizeof(*member) + state->login_name.length + 1);

	slice_copy(member->name, state->login_name);
	member->named.name = slice_of(member->name);
	member->source = state->source;
	member->is_stored = stored;
	member->password_version = state->password_version;
	member->principal = stored ? principal_retain(stored->principal)
				   : principal_create(state->name, state->role);
	name_map_put(&members->by_name, &member->named);
	return member;
}

bool members_describe(const struct members *members, const struct principal *principal,
		      struct member_state *state)
{
	list_each(member, &members->by_age, struct member, link) {
		if (member->principal != principal)
			continue;
		*state = (struct member_state){.source = member->source,
					       .login_name = member->named.name,
					       .name = slice_of(principal->name),
					       .role = principal->rights.role,
					       .password_version = member->password_version};
		return true;
	}
	return false;
}

struct principal *members_restore(struct members *members, const struct member_state *state)
{
	struct member *member = find(members, state->login_name);

	if (!member) {
		member = add(members, state, NULL);
		member->checked_ms = INT64_MIN;
		list_move_last(&members->by_age, &member->link);
	}
	return member->principal;
}

/* Whether the account is still there, can be used, and has the password that it logged in with. */
static bool keeps_logins(struct member *member, const struct inquiry *inquiry)
{
	return inquiry->known_as && !inquiry->disabled && member->source == inquiry->source &&
	       !password_version_advance(&member->password_version, inquiry->password_version);
}

struct principal *members_admit(struct members *members, const struct inquiry *inquiry,
				const struct user *stored, const struct digest *attempt,
				int64_t now_ms)
{
	struct member *member = find(members, slice_of(inquiry->name));
	bool admitted = !inquiry->disabled && (stored || inquiry->has_role);

	if (member && (!admitted || member->is_stored || !keeps_logins(member, inquiry))) {
		drop(members, member);
		member = NULL;
	}
	if (!admitted)
		return NULL;
	if (!member)
		member = add(members,
			     &(struct member_state){.source = inquiry->source,
						    .login_name = slice_of(inquiry->name),
						    .name = slice_of(inquiry->known_as),
						    .role = inquiry->role,
						    .password_version = inquiry->password_version},
			     stored);
	if (!member->is_stored)
		set_role(members, member, inquiry->role);
	member->accepted = *attempt;
	member->accepted_ms = member->checked_ms = now_ms;
	list_move_last(&members->by_age, &member->link);
	return member->principal;
}

struct principal *members_recall(const struct members *members, struct slice name,
				 const struct digest *attempt, int64_t now_ms)
{
	const struct member *member = find(members, name);

	return member && !member->principal->revoked && digest_equal(&member->accepted, attempt) &&
			       now_ms - member->accepted_ms <
				       members->settings->directory_recheck_ms
		       ? member->principal
		       : NULL;
}

void members_forget(struct members *members, struct slice name)
{
	list_each(member, &members->by_age, struct member, link)
		if (slice_is(name, member->principal->name))
			drop(members, member);
}

void members_doubt(struct members *members)
{
	list_each(member, &members->by_age, struct member, link) {
		member->checked_ms = INT64_MIN;
		if (!settings_use_source(members->settings, member->source))
			drop(members, member);
	}
}

/* While the directory is down, everyone keeps what they have. */
static void on_answer(struct inquiry *inquiry)
{
	struct members *members = inquiry->context;
	struct member *member = find(members, slice_of(inquiry->name));

	members->asking = false;
	if (!member || member->is_stored || member->source != inquiry->source ||
	    (inquiry->failure.code && !inquiry->known_as))
		return;
	if (!keeps_logins(member, inquiry) || (!inquiry->has_role && !inquiry->failure.code))
		drop(members, member);
	else if (inquiry->has_role)
		set_role(members, member, inquiry->role);
}

/* One at a time, so that a login never waits behind them all. */
void members_run(struct members *members, int64_t now_ms)
{
	list_each(member, &members->by_age, struct member, link) {
		if (members->asking ||
		    member->checked_ms > now_ms - members->settings->directory_recheck_ms)
			return;
		if (member->is_stored || member->principal->references == 1) {
			drop(members, member);
			continue;
		}
		struct inquiry *inquiry =
			inquiry_create(INQUIRY_LOOK_UP, members->settings, on_answer, members);

		inquiry->source = member->source;
		inquiry->name = slice_to_string(member->named.name);
		directories_ask(members->directories, inquiry);
		members->asking = true;
		member->checked_ms = now_ms;
		list_move_last(&members->by_age, &member->link);
	}
}
