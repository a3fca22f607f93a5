/*
 * A notification as a message for Slack or for Microsoft Teams. Any thread. Names and diagnoses go
 * only into elements that take plain text, so none can mention anyone or make a link.
 */
#pragma once

#include <jansson.h>

/* Each returns a new reference. */
json_t *chat_slack_message(const json_t *notification);
json_t *chat_teams_message(const json_t *notification);
