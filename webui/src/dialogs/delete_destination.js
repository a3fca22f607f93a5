/**
 * The dialog that deletes a destination or a subscription. The broker refuses if that holds more
 * than the dialog showed.
 */

import { useState } from "preact/hooks";
import { Dialog, DialogButton } from "../components/dialog.js";
import { Preview } from "../components/notices.js";
import { actions, perform } from "../lib/actions.js";
import { call, queryString } from "../lib/api.js";
import { count, destinationName, messageCount } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { isBacklog, isOfMqttSession } from "../lib/mqtt.js";
import { destinationUrl } from "../lib/route.js";
import { recountIfChanged } from "./job.js";
import { useTrashChoice } from "./trash_choice.js";

/**
 * @param {DeletionPreview} contents
 * @param {boolean} isFinal
 * @returns {string}
 */
function contentsText({ messages: number }, isFinal) {
	const messages = messageCount(number);
	if (!number) return t("It is empty. Its consumers will be cancelled.");
	return isFinal
		? t("It holds {messages}. They will be deleted for good, and its consumers cancelled.", {
				messages,
			})
		: t("It holds {messages}. They will go to the trash, and its consumers will be cancelled.", {
				messages,
			});
}

/**
 * @param {DeletionPreview} contents
 * @param {boolean} isFinal
 * @returns {View}
 */
function warning(contents, isFinal) {
	const { subscriptions, subscription_ids: ids } = contents;
	const unnamed = subscriptions - ids.length;
	return html`
		<div class="notice warn">
			<p><strong>${contentsText(contents, isFinal)}</strong></p>
			${subscriptions > 0 &&
			html`
				<p>${t("Durable subscriptions that go with it: {n}.", { n: count(subscriptions) })}</p>
				<ul>
					${ids.map((id) => html`<li><code>${id}</code></li>`)}
					${unnamed > 0 && html`<li>${t("and {n} more", { n: count(unnamed) })}</li>`}
				</ul>
				${!isFinal &&
				html`<p>${t("Only durable subscriptions and their messages can be restored.")}</p>`}
			`}
		</div>
	`;
}

/**
 * @param {DestinationRef} destination
 * @returns {Promise<string[]>} the ids of the items that its deletions have left in the trash
 */
async function deletionsInTrash({ type, name, subscription }) {
	/** @type {Page<TrashItem>} */
	const { items } = await call("GET", `trash${queryString({ name, limit: 1000 })}`);
	return items
		.filter(({ kind, from }) => kind === "deletion" && from.type === type && from.name === name)
		.filter(({ from }) => !subscription || from.subscription === subscription)
		.map(({ id }) => id);
}

/**
 * Goes to the list that the deleted destination was in, where a notice offers Undo.
 * @param {DestinationRef} destination
 * @param {string[] | undefined} earlier the items of earlier deletions, if they are known
 * @returns {Promise<void>}
 */
async function leave(destination, earlier) {
	const { type, name, subscription } = destination;
	const all = await deletionsInTrash(destination).catch(() => []);
	const trash = all.filter((id) => earlier && !earlier.includes(id)).join();
	const parent = subscription ? destinationUrl({ type, name }) : "#/destinations";
	const list = isOfMqttSession(destination) ? "#/mqtt" : parent;
	location.hash = list + queryString({ deleted: trash && name, trash });
}

/**
 * @param {{destination: DestinationRef, onClose: () => void}} props
 * @returns {View}
 */
function DeleteDestinationDialog({ destination, onClose }) {
	const [recounts, setRecounts] = useState(0);
	/** @type {import("../lib/hooks.js").Live<DeletionPreview & {earlier?: string[]}>} */
	const preview = usePreview(recounts, async (signal) => ({
		...(await perform(actions.remove(destination), { query: { dry_run: true }, signal })),
		// Listing the trash needs every node, which the deletion does not.
		earlier: await deletionsInTrash(destination).catch(() => undefined),
	}));
	const { data: contents } = preview;
	const isTopic = destination.type === "topic" && !destination.subscription;
	const { permanent, isFinal, fields } = useTrashChoice(destination, {
		hint: t("Skips the trash, and also deletes what it has there or has retained."),
		keepsNothing: isTopic
			? !contents?.subscriptions
			: !destination.subscription && !contents?.messages,
	});
	const submit = (/** @type {Action} */ it) =>
		perform(it).then(
			() => leave(destination, contents?.earlier),
			recountIfChanged(() => setRecounts(recounts + 1)),
		);
	return html`
		<${Dialog}
			danger
			...${{ submit, onClose }}
			title=${isBacklog(destination)
				? t("End the session of {name}", { name: destination.subscription })
				: t("Delete {name}", { name: destinationName(destination) })}
			submitLabel=${isBacklog(destination) ? t("End the session") : t("Delete")}
			action=${() => (contents ? actions.remove(destination, contents, permanent) : null)}
			ready=${Boolean(contents)}
		>
			<${Preview}
				preview=${preview}
				show=${(/** @type {DeletionPreview} */ it) => warning(it, isFinal)}
			/>
			${isBacklog(destination) &&
			html`<p>${t("Its filters are deleted for good, so the client must subscribe again.")}</p>`}
			${contents && fields}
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
			${isBacklog(destination) ? t("End the session…") : t("Delete {name}…", { name: kind })}
		<//>
	`;
}
