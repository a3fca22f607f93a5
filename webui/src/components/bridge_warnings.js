/**
 * Warnings about messages that creating, changing or deleting a bridge would lose or leave behind.
 */

import { call, destinationPath } from "../lib/api.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { KeyValues } from "./layout.js";

/**
 * @param {string} name of a topic
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>} whether the topic has a subscription or forwards to a queue
 */
function keepsMessages(name, signal) {
	return call("GET", destinationPath({ type: "topic", name }), { signal }).then(
		({ subscriptions, attributes }) => Boolean(subscriptions || attributes.forward_to),
		(problem) => (problem.code === "not_found" ? false : Promise.reject(problem)),
	);
}

/**
 * Checks whether a bridge would pull into a topic that discards everything.
 * @param {{direction?: string, local?: string, local_type?: string}} attributes
 * @returns {{known: boolean, warning: View}} `known` is false until the check has finished
 */
export function useTargetCheck({ direction, local = "", local_type: type }) {
	const name = direction === "pull" && type === "topic" && local ? local : null;
	const { data: keeps, problem } = usePreview(name, (signal) => keepsMessages(local, signal));
	const sentence = t(
		"The topic {name} has no subscription. What the bridge pulls is removed from the other broker and discarded here, unless a wildcard subscription or a virtual topic's queue takes it.",
		{ name: html`<code>${name}</code>` },
	);
	return {
		known: name === null || keeps !== undefined || Boolean(problem),
		warning: keeps === false && html`<p class="notice warn" role="status">${sentence}</p>`,
	};
}

/**
 * Warns that a bridge's durable subscription stays on the remote broker.
 * @param {{subscription: RemoteSubscription}} props
 * @returns {View}
 */
export function SubscriptionLeft({ subscription: { url, topic, client_id: clientId, name } }) {
	const details = [
		["URL", url],
		[t("Destination there"), topic],
		[t("Client id"), clientId],
		[t("Name"), name],
	];
	return html`
		<div class="notice warn stack">
			<p>
				${t(
					"The bridge's durable subscription stays on the other broker, and keeps growing until you delete it there.",
				)}
			</p>
			<${KeyValues}
				items=${details.map(([title, value]) => [title, html`<code>${value}</code>`])}
			/>
		</div>
	`;
}

/**
 * @param {{bridge: Bridge, edits: import("../lib/attributes.js").Edits}} props
 * @returns {View}
 */
export function EditWarnings({ bridge, edits }) {
	const edited = (/** @type {string[]} */ names) => names.some((it) => edits[it] !== undefined);
	const { warning } = useTargetCheck({
		direction: edits.direction ?? bridge.direction,
		local: edits.local ?? bridge.local ?? undefined,
		local_type: edits.local_type ?? bridge.local_type,
	});
	const subscription = bridge.remote_subscription;
	const leaves = edited(["url", "virtual_host", "direction", "remote_type"]);
	const replaces = !leaves && edited(["remote", "selector"]);
	const replacement = t(
		"The other broker replaces the bridge's durable subscription, and discards what that still holds.",
	);
	const warnings = [
		edited(["direction", "local", "local_type"]) && warning,
		subscription && leaves && html`<${SubscriptionLeft} subscription=${subscription} />`,
		subscription && replaces && html`<p class="notice warn">${replacement}</p>`,
	].filter(Boolean);
	if (!warnings.length) return null;
	// The form is long, so a required checkbox scrolls the warnings into view before it is saved.
	return html`
		${warnings}
		<label class="row"><input type="checkbox" required />${t("Change it all the same")}</label>
	`;
}
