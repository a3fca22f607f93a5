/*
 * The Unix socket in the data directory, by which the command line reaches the broker without a
 * login. File permissions guard it. Not for core/broker.
 *
 * A running broker also leaves a link to its data directory in a place private to its user, so that
 * commands find it without being told.
 */
#pragma once

#include <sys/un.h>

#include "base/buffer.h"
#include "base/status.h"

#define SYSTEM_DATA_DIRECTORY "/var/lib/penstock"

/* $PENSTOCK_DATA; else /var/lib/penstock for root and the service's user; else under the user's
 * home. */
void data_directory_default(struct buffer *path);

/* These give a socket, or -1. The listener must hold the directory's lock. */
int local_socket_listen(const char *directory, struct status *status);
int local_socket_connect(const char *directory, struct status *status);

void local_socket_remove(const char *directory);

/* Connects to the broker of the default directory, or else to the user's only running one. */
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
