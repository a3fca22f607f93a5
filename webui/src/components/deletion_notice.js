/** The notice after a queue, a topic or a subscription was deleted, with Undo. */

import { RestoreDialog } from "../dialogs/undo.js";
import { queryString } from "../lib/api.js";
import { destinationName, messageCount, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { changeQuery } from "../lib/route.js";
import { DialogButton } from "./dialog.js";
import { showJob } from "./job.js";

/**
 * @param {DestinationRef} destination
 * @returns {string}
 */
function deletedText(destination) {
	const name = destinationName(destination);
	return destination.subscription
		? t("Deleted the subscription {name}.", { name })
		: t("Deleted the queue {name}.", { name });
}

/**
 * @param {{name: string, ids: string[]}} props
 * @returns {View}
 */
function DeletedItems({ name, ids }) {
	/** @type {{data?: Page<TrashItem>}} */
	const { data } = useLive(`trash${queryString({ name, limit: 1000 })}`);
	const items = data?.items.filter(({ id }) => ids.includes(id)) ?? [];
	if (!items.length) return null;
	// The notice stays until the last of a topic's subscriptions is restored.
	/** @param {Job} job */
	const onStart = (job) => items.length === 1 && showJob(items[0].from, job);
	const dismiss = () => changeQuery({ deleted: null, trash: null });
	return html`
		<div class="notice good">
			${items.map(
				(item, index) => html`
					<div class="finding" key=${item.id}>
						<p role="status">
							<strong>${deletedText(item.from)}</strong>${" "}
							${t("The trash keeps its {messages} until {time}.", {
								messages: messageCount(item.messages),
								time: time(item.expires_at),
							})}
						</p>
						<div class="row">
							<${DialogButton}
								dialog=${RestoreDialog}
								destination=${item.from}
								...${{ item, onStart }}
							>
								${t("Undo…")}
							<//>
							${!index && html`<button type="button" onClick=${dismiss}>${t("Dismiss")}</button>`}
						</div>
					</div>
				`,
			)}
		</div>
	`;
}

/**
 * @param {{query: Record<string, string>}} props in the URL, `deleted` is the destination's name,
 *     and `trash` has the ids of its items
 * @returns {View}
 */
export function DeletionNotice({ query: { deleted, trash } }) {
	return deleted && trash && html`<${DeletedItems} name=${deleted} ids=${trash.split(",")} />`;
}
