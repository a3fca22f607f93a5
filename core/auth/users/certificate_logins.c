#include "auth/users/certificate_logins.h"

#include "base/text.h"

void certificate_logins_free(struct certificate_logins *logins)
{
	pem_free(&logins->revocations);
}

static void forget(struct user *user, size_t index)
{
	client_certificate_free(user->certificates.items[index]);
	array_remove(&user->certificates, index);
}

/* Adds the certificate to the user's, and drops expired ones, which a CRL does not list anyway. */
static void remember(struct user *user, const struct client_certificate *certificate)
{
	array_each(known, &user->certificates)
		if (X509_cmp(client_certificate_leaf(*known),
			     client_certificate_leaf(certificate)) == 0)
			return;
	for (size_t i = user->certificates.count; i-- > 0;)
		if (X509_cmp_current_time(X509_get0_notAfter(
			    client_certificate_leaf(user->certificates.items[i]))) < 0)
			forget(user, i);
	array_push(&user->certificates, client_certificate_copy(certificate));
}

/* The end of the refusal's sentence, or NULL if the certificate may log in. */
static const char *why_refused(const struct certificate_logins *logins, const struct user *user,
			       const struct client_certificate *certificate)
{
	if (client_certificate_is_revoked(certificate, &logins->revocations))
		return "and has been revoked; have another issued";
	if (!user)
		return "and there is no such user; create it, or log in with a password";
	if (user->link.is_suspended)
		return "whose account in the directory is locked, disabled or removed; see to that "
		       "there";
	return NULL;
}

struct principal *certificate_logins_admit(struct certificate_logins *logins,
					   const struct client_certificate *certificate,
					   struct status *status)
{
	struct slice name = slice_of(certificate->user);
	struct user *user = users_find(logins->users, name);
	const char *refusal = why_refused(logins, user, certificate);

	if (refusal) {
		status_set(status, STATUS_UNAUTHORIZED,
			   "The client's certificate is for \"%.*s\", %s.",
			   SLICE_ARGS(text_excerpt(name)), refusal);
		return NULL;
	}
	remember(user, certificate);
	return user->principal;
}

void certificate_logins_set_revocations(struct certificate_logins *logins,
					const struct pem *revocations)
{
	pem_free(&logins->revocations);
	array_each(list, &revocations->crls) {
		X509_CRL_up_ref(*list);
		array_push(&logins->revocations.crls, *list);
	}
	array_each(each, &logins->users->all) {
		struct user *user = *each;
		size_t count = user->certificates.count;

		for (size_t i = count; i-- > 0;)
			if (client_certificate_is_revoked(user->certificates.items[i], revocations))
				forget(user, i);
		if (user->certificates.count < count)
			user_end_logins(logins->users, user);
	}
}
