/** Shows how many messages the broker accepted and then discarded, by reason. */

import { count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { Card, KeyValues } from "./layout.js";

/** @type {Record<string, string>} */
const REASONS = {
	undeliverable: t("Delivery failed for good, and there is no dead-letter queue"),
	expired: t("Expired, and not kept as a dead letter"),
	evicted: t("Removed by a limit, and not kept as a dead letter"),
	unrouted: t("Sent to a topic where no subscription or queue took it"),
	abandoned: t("Left in a temporary destination or subscription when that ended"),
	deleted: t("Deleted with its destination or subscription"),
	session_ended: t("Left in an MQTT session or group when that ended"),
	duplicate: t("A repeat of a message that was already accepted"),
	unconfirmed: t("Its sender disconnected while it waited for room or a resume"),
	echo: t("Came back over bridges to a topic where it had been"),
	replaced: t("Replaced by a newer message with the same key"),
	cancelled: t("Removed from the scheduler before its time"),
};

/**
 * Renders nothing if no message has been discarded.
 * @param {{broker?: Broker}} props
 * @returns {View}
 */
export function Discards({ broker }) {
	const items = Object.entries(broker?.discards ?? {})
		.filter(([, messages]) => messages > 0)
		.map(([reason, messages]) => [REASONS[reason] ?? reason, count(messages)]);
	if (!items.length) return null;
	return html`
		<${Card} title=${t("Messages discarded since the start")}><${KeyValues} items=${items} /><//>
	`;
}
