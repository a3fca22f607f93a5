/*
 * Saves a response under a path that the user gave. Main thread.
 *
 * Only a regular file is ever replaced, and that atomically. A symbolic link is followed, and a
 * FIFO or a device is written to as it is.
 */
#pragma once

#include "cli/rest.h"
#include "os/file.h"

/* Whether the path leads to something other than a regular file. False if it leads to nothing. */
bool output_is_special(const char *path);

/* Gives the path that remains once links in the last component are followed. It need not exist. */
bool output_follow_links(const char *path, struct path *target, struct status *status);

/* Sends a GET, and writes the response to `fd`, which stays open. `path` names it in an error. */
void output_download_to_fd(struct rest *rest, int fd, const char *path);

/* Sends a GET, and writes the response to `path`. A new file is private to its owner. */
void output_download(struct rest *rest, const char *path);
