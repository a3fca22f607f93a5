/*
 * The Unix socket in the data directory, by which the command line reaches the broker without a
 * login. Only file permissions guard it. Any thread that may block.
 *
 * A running broker also keeps a symbolic link to its data directory in a directory private to its
 * user, so that commands can find it without --data.
 */
#pragma once

#include <sys/un.h>

#include "base/buffer.h"
#include "base/status.h"

#define SYSTEM_DATA_DIRECTORY "/var/lib/penstock"

/*
 * Appends the default data directory: $PENSTOCK_DATA if it is set, /var/lib/penstock for root and
 * the service's user, and otherwise one in the user's XDG state directory.
 */
void data_directory_default(struct buffer *path);

/*
 * Returns a listening socket, or -1. It replaces any existing socket file, so the caller must hold
 * the data directory's lock.
 */
int local_socket_listen(const char *directory, struct status *status);

/* Returns a blocking socket to the broker of that data directory, or -1. */
int local_socket_connect(const char *directory, struct status *status);

/* Deletes the socket file and the link that local_socket_listen() made. */
void local_socket_remove(const char *directory);

/*
 * Connects to the broker of the default data directory, or else to the user's only running broker.
 * Returns the socket, or -1.
 */
int local_socket_find(struct status *status);

/* A socket's path has only about 100 bytes, so a longer one goes through /proc/self/fd. */
struct local_socket_address {
	char path[sizeof(((struct sockaddr_un *)0)->sun_path)];
	int directory_fd; /* `path` is valid until this is closed */
};

/*
 * Gives the address of a running broker, for a library that connects by itself. With a NULL
 * `directory`, it searches as local_socket_find() does. On success the caller closes
 * `directory_fd`.
 */
bool local_socket_locate(const char *directory, struct local_socket_address *address,
			 struct status *status);
