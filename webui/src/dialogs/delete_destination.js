/**
 * The dialog that deletes a destination or a subscription. The broker refuses if that holds more
 * than the dialog showed.
 */

import { useState } from "preact/hooks";
import { Dialog, DialogButton } from "../components/dialog.js";
import { Preview } from "../components/notices.js";
import { actions, perform } from "../lib/actions.js";
import { count, destinationName, messageCount } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { destinationUrl } from "../lib/route.js";
import { recountIfChanged } from "./job.js";

/**
 * @param {DeletionPreview} contents
 * @returns {View}
 */
function warning({ messages, subscriptions, subscription_ids: ids }) {
	const unnamed = subscriptions - ids.length;
	const held = messages
		? t("It holds {messages}. They will be deleted for good, and its consumers cancelled.", {
				messages: messageCount(messages),
			})
		: t("It is empty. Its consumers will be cancelled.");
	return html`
		<div class="notice warn">
			<p><strong>${held}</strong></p>
			${subscriptions > 0 &&
			html`
				<p>${t("Durable subscriptions that go with it: {n}.", { n: count(subscriptions) })}</p>
				<ul>
					${ids.map((id) => html`<li><code>${id}</code></li>`)}
					${unnamed > 0 && html`<li>${t("and {n} more", { n: count(unnamed) })}</li>`}
				</ul>
			`}
		</div>
	`;
}

/**
 * @param {{destination: DestinationRef, onClose: () => void}} props
 * @returns {View}
 */
function DeleteDestinationDialog({ destination, onClose }) {
	const { type, name, subscription } = destination;
	const [recounts, setRecounts] = useState(0);
	/** @type {import("../lib/hooks.js").Live<DeletionPreview>} */
	const preview = usePreview(recounts, (signal) =>
		perform(actions.remove(destination), { query: { dry_run: true }, signal }),
	);
	const leave = () => {
		location.hash = subscription ? destinationUrl({ type, name }) : "#/destinations";
	};
	const submit = (/** @type {Action} */ it) =>
		perform(it).then(
			leave,
			recountIfChanged(() => setRecounts(recounts + 1)),
		);
	return html`
		<${Dialog}
			danger
			...${{ submit, onClose }}
			title=${t("Delete {name}", { name: destinationName(destination) })}
			submitLabel=${t("Delete")}
			action=${() => (preview.data ? actions.remove(destination, preview.data) : null)}
			ready=${Boolean(preview.data)}
		>
			<${Preview} preview=${preview} show=${warning} />
		<//>
	`;
}

/**
 * @param {{destination: DestinationRef}} props
 * @returns {View}
 */
export function DeleteDestinationButton({ destination }) {
	const kind = label(destination.subscription ? "subscription" : destination.type).toLowerCase();
	return html`
		<${DialogButton} dialog=${DeleteDestinationDialog} destination=${destination}>
			${t("Delete {name}…", { name: kind })}
		<//>
	`;
}
