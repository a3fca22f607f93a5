#include "admin/user_definitions.h"

struct definition user_definition_of(const struct user *user)
{
	return (struct definition){.kind = DEFINITION_USER,
				   .ref = {.name = user->named.name},
				   .rights = user->principal->rights};
}

bool user_definition_plan(const struct user *user, const struct definition *wanted,
			  struct definition *before, struct definition *after)
{
	static const struct password_verifier no_password;

	*after = *wanted;
	after->rights = rights_copy(user && wanted->keeps_grants ? &user->principal->rights
								 : &wanted->rights);
	after->rights.role = wanted->rights.role;
	if (!user) {
		after->verifier = wanted->verifier ? wanted->verifier : &no_password;
		return true;
	}
	*before = user_definition_of(user);
	before->rights = rights_copy(&user->principal->rights);
	if (wanted->verifier && password_verifier_equal(wanted->verifier, &user->verifier))
		after->verifier = NULL;
	return after->verifier || !rights_equal(&before->rights, &after->rights);
}

struct user_update user_definition_update(const struct definition *after)
{
	return (struct user_update){.name = after->ref.name,
				    .change = {.has_role = true,
					       .sets_grants = true,
					       .rights = rights_copy(&after->rights),
					       .verifier = after->verifier}};
}
