/**
 * The dialog that deletes a destination or a subscription. The broker refuses if that holds more
 * than the dialog showed.
 */

import { useState } from "preact/hooks";
import { actions, perform } from "../lib/actions.js";
import { count, messageCount, placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { usePreview } from "../lib/requests.js";
import { placeLink } from "../lib/route.js";
import { Dialog, Opener } from "../parts/dialog.js";
import { Preview } from "../parts/notices.js";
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
 * @param {{place: DestinationRef, onClose: () => void}} props
 * @returns {View}
 */
function DeletePlaceDialog({ place, onClose }) {
	const { type, name, subscription } = place;
	const [recounts, setRecounts] = useState(0);
	/** @type {import("../lib/requests.js").Live<DeletionPreview>} */
	const preview = usePreview(recounts, (signal) =>
		perform(actions.remove(place), { query: { dry_run: true }, signal }),
	);
	const leave = () => {
		location.hash = subscription ? placeLink({ type, name }) : "#/destinations";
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
			title=${t("Delete {name}", { name: placeName(place) })}
			verb=${t("Delete")}
			action=${() => (preview.data ? actions.remove(place, preview.data) : null)}
			ready=${Boolean(preview.data)}
		>
			<${Preview} preview=${preview} show=${warning} />
		<//>
	`;
}

/**
 * @param {{place: DestinationRef}} props
 * @returns {View}
 */
export function DeletePlace({ place }) {
	const kind = label(place.subscription ? "subscription" : place.type).toLowerCase();
	return html`
		<${Opener} dialog=${DeletePlaceDialog} place=${place}>
			${t("Delete {name}…", { name: kind })}
		<//>
	`;
}
