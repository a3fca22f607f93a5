/*
 * The settings that all nodes of a cluster have in common. Loop thread.
 * Its first node stores its own. From then on the store's count, and those of a file do not.
 */
#pragma once

#include "admin/admin.h"

/* Stores the shared ones among these, for the other nodes and for later starts. */
void shared_settings_save(struct admin *admin, const struct settings *settings);

/* Puts the stored values in, if there are any. */
void shared_settings_overlay(const struct admin *admin, struct settings *settings);

/* At the start: puts all of them in force, and warns of each that this node has set otherwise. */
void shared_settings_adopt(struct admin *admin);

/* Both are false on damage. The second also puts those in force that are live. */
bool shared_settings_restore(struct admin *admin, const struct record *record);
bool shared_settings_follow(struct admin *admin, const struct record *record);

void shared_settings_free(struct admin *admin);
