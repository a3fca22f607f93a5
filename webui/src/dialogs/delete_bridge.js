/**
 * The dialog that deletes a bridge, and shows what happens to the messages still waiting for it.
 */

import { useState } from "preact/hooks";
import { SubscriptionLeft } from "../components/bridge_warnings.js";
import { Dialog } from "../components/dialog.js";
import { Preview } from "../components/notices.js";
import { actions, perform } from "../lib/actions.js";
import { call, resourcePath, withQuery } from "../lib/api.js";
import { messageCount } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/**
 * @param {Bridge} bridge
 * @returns {number} the depth of the local subscription that is deleted with the bridge
 */
function discardedCount({ direction, local_type: type, waiting }) {
	return direction === "push" && type === "topic" ? (waiting ?? 0) : 0;
}

/**
 * @param {Bridge} bridge
 * @returns {Action} a delete that the broker refuses if it would discard more than was shown
 */
function deletionOf(bridge) {
	const action = actions.configure({ type: "bridge", name: bridge.name }, "delete");
	const messages = discardedCount(bridge);
	const options = { force: true, expect_messages: messages };
	return messages ? { ...action, path: withQuery(action.path, options), options } : action;
}

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function consequenceOf(bridge) {
	const { remote_subscription: subscription } = bridge;
	const messages = discardedCount(bridge);
	if (subscription) return html`<${SubscriptionLeft} subscription=${subscription} />`;
	if (!messages) return html`<p>${t("Messages that it has not carried stay at their source.")}</p>`;
	return html`
		<p class="notice warn">
			${t("Its subscription to {topic} is deleted with it, and holds {messages} not yet carried.", {
				topic: html`<code>${bridge.local}</code>`,
				messages: messageCount(messages),
			})}
			${" "}${t("While the trash is on, they can be restored from there.")}
		</p>
	`;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function DeleteBridgeDialog({ name, onClose }) {
	const [recounts, setRecounts] = useState(0);
	/** @type {import("../lib/hooks.js").Live<Bridge>} */
	const preview = usePreview(recounts, (signal) =>
		call("GET", resourcePath({ type: "bridge", name }), { signal }),
	);
	const submit = (/** @type {Action} */ action) =>
		perform(action).catch((problem) => {
			setRecounts(recounts + 1);
			throw problem;
		});
	return html`
		<${Dialog}
			danger
			title=${t("Delete {name}", { name })}
			submitLabel=${t("Delete")}
			action=${() => (preview.data ? deletionOf(preview.data) : null)}
			ready=${Boolean(preview.data)}
			...${{ submit, onClose }}
		>
			<${Preview} preview=${preview} show=${consequenceOf} />
		<//>
	`;
}
