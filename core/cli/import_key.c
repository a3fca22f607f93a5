#include "cli/import_key.h"

#include <fcntl.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"

enum {
	RANDOM_BYTES = 16,
	KEY_BYTES = 2 * RANDOM_BYTES,
};

/* Appends a folder to the path and creates it. A failure shows when the key's file is opened. */
static void enter_folder(struct buffer *path, const char *name)
{
	buffer_add_string(path, name);
	mkdir(buffer_string(path), 0700);
	buffer_add_byte(path, '/');
}

static void build_path(struct buffer *path, struct slice import)
{
	const char *state = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");
	uint8_t digest[SHA256_DIGEST_LENGTH];

	if (state && *state) {
		enter_folder(path, state);
	} else {
		buffer_add_string(path, home ? home : ".");
		enter_folder(path, "/.local");
		enter_folder(path, "state");
	}
	enter_folder(path, "penstock-imports");
	SHA256((const uint8_t *)import.data, import.length, digest);
	buffer_add_hex(path, (struct slice){(const char *)digest, sizeof(digest)});
}

static bool read_or_make(struct import_key *key, const char *path, struct status *status)
{
	uint8_t random[RANDOM_BYTES];

	if (!file_read(path, KEY_BYTES, &key->text, status))
		return false;
	key->is_resumed = key->text.length;
	if (key->is_resumed)
		return true;
	if (RAND_bytes(random, sizeof(random)) != 1)
		return status_fail(status, STATUS_SYSTEM, "The system gives no random numbers.");
	buffer_add_hex(&key->text, (struct slice){(const char *)random, sizeof(random)});
	return (file_write_all(key->fd, buffer_slice(&key->text)) && fsync(key->fd) == 0) ||
	       file_fail("write", path, status);
}

bool import_key_open(struct import_key *key, struct slice import, bool renew, struct status *status)
{
	*key = (struct import_key){0};
	build_path(&key->path, import);

	const char *path = buffer_string(&key->path);

	key->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (key->fd < 0)
		return file_fail("write", path, status);
	if (flock(key->fd, LOCK_EX | LOCK_NB) == 0)
		return (!renew || ftruncate(key->fd, 0) == 0 || file_fail("write", path, status)) &&
		       read_or_make(key, path, status);
	close(key->fd);
	key->fd = -1;
	return status_fail(status, STATUS_BUSY, "Another command is running the same import.");
}

void import_key_close(struct import_key *key, bool keep)
{
	if (key->fd >= 0 && !keep)
		unlink(buffer_string(&key->path));
	if (key->fd >= 0)
		close(key->fd);
	buffer_free(&key->text);
	buffer_free(&key->path);
}
