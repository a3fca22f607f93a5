#include "daemon/first_login.h"

#include <stdio.h>
#include <unistd.h>

#include "auth/crypto/password_verifier.h"
#include "auth/crypto/random.h"
#include "base/limits.h"
#include "os/clock.h"
#include "os/file.h"

#define PASSWORD_FILE "admin-password"
#define PASSWORD_VARIABLE "PENSTOCK_ADMIN_PASSWORD"

enum {
	PASSWORD_CHARACTERS = 20 /* over 115 bits */
};

static bool generate(const char *directory, struct buffer *password, struct status *status)
{
	struct buffer path = {0};

	buffer_printf(&path, "%s/" PASSWORD_FILE, directory);
	random_add_text(password, PASSWORD_CHARACTERS);
	buffer_add_byte(password, '\n');

	bool written = file_write_private(buffer_string(&path), buffer_slice(password), status);

	password->length--;
	buffer_free(&path);
	return written;
}

bool first_login_create(struct auth *auth, struct journal *journal, const char *directory,
			struct buffer *generated, struct status *status)
{
	struct slice chosen = slice_of(getenv(PASSWORD_VARIABLE));

	if (chosen.length > LIMIT_PASSWORD_BYTES)
		return status_fail(status, STATUS_INVALID,
				   PASSWORD_VARIABLE " has more than %d bytes; shorten it.",
				   LIMIT_PASSWORD_BYTES);
	/* The file comes first: a user whose password was never written down could not log in. */
	if (!chosen.length && !generate(directory, generated, status))
		return false;
	auth_add_admin(auth, journal, SLICE("admin"),
		       chosen.length ? chosen : buffer_slice(generated), clock_wall_ms());
	return true;
}

void first_login_explain(const char *directory, struct slice generated)
{
	struct buffer path = {0};

	buffer_printf(&path, "%s/" PASSWORD_FILE, directory);
	if (generated.length && isatty(STDOUT_FILENO))
		printf("  Log in     as admin with the password %.*s\n"
		       "             (shown only now, and kept in %s)\n",
		       SLICE_ARGS(generated), buffer_string(&path));
	else if (access(buffer_string(&path), F_OK) == 0)
		printf("  Log in     as admin with the password in %s\n", path.data);
	else
		printf("  Log in     as admin with the password that was set at the first start\n");
	buffer_free(&path);
}
