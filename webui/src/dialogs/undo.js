/** The dialogs that undo a move, a purge or a change of priority, and restore from the trash. */

import { actions } from "../lib/actions.js";
import { destinationName } from "../lib/format.js";
import { historyActions } from "../lib/history_actions.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { JobDialog } from "./job.js";

/**
 * @typedef {object} Wording
 * @property {string} submitLabel
 * @property {string} about
 * @property {(messages: string) => string} previewText
 * @property {string} [noMatch]
 */

/**
 * @param {DestinationRef} destination
 * @returns {Wording}
 */
function restoreWording(destination) {
	return {
		submitLabel: t("Restore"),
		about: t("They return to their old places in {from}, with their ids and priorities.", {
			from: destinationName(destination),
		}),
		previewText: (messages) => t("{messages} will be restored.", { messages }),
		noMatch: t("Nothing of it is left in the trash."),
	};
}

/**
 * @param {Job} job
 * @returns {Wording}
 */
function undoWording({ action, from, to = from }) {
	const ends = { from: destinationName(from), to: destinationName(to) };
	if (action === "purge") return restoreWording(from);
	if (action === "reprioritize") {
		return {
			submitLabel: t("Restore priorities"),
			about: t("Those that still wait in {from} get back the priorities that they had.", ends),
			previewText: (messages) => t("{messages} will get the old priority.", { messages }),
		};
	}
	return {
		submitLabel: t("Move back"),
		about: t(
			"Those that still wait in {to} go back to the end of {from}. Both are paused meanwhile.",
			ends,
		),
		previewText: (messages) => t("{messages} will move.", { messages }),
	};
}

/**
 * @param {{job: Job, onStart?: (job: Job) => void, onClose: () => void}} props
 * @returns {View}
 */
export function UndoDialog({ job, ...props }) {
	const { about, ...wording } = undoWording(job);
	const isMove = job.action === "move";
	return html`
		<${JobDialog}
			...${props}
			...${wording}
			title=${t("Undo job {id}", { id: job.id })}
			ignoresInFlight=${!isMove}
			request=${(/** @type {JobFields} */ fields) =>
				actions.onJob(job.id, "undo", { ...(isMove && { auto_pause: true }), ...fields })}
		>
			<p>${about}</p>
		<//>
	`;
}

/**
 * @param {{item: TrashItem, onStart?: (job: Job) => void, onClose: () => void}} props
 * @returns {View}
 */
export function RestoreDialog({ item, ...props }) {
	const { about, ...wording } = restoreWording(item.from);
	const name = destinationName(item.from);
	const afterDeletion = t(
		"They return in their old order, with their ids and priorities. If {name} does not exist, it is made again as it was.",
		{ name },
	);
	return html`
		<${JobDialog}
			...${props}
			...${wording}
			...${item.kind === "deletion" && { runsIfEmpty: true, noMatch: t("It has no messages.") }}
			ignoresInFlight
			title=${t("Restore messages to {destination}", { destination: name })}
			request=${(/** @type {JobFields} */ fields) => historyActions.restore(item.id, fields)}
		>
			<p>${item.kind === "deletion" ? afterDeletion : about}</p>
		<//>
	`;
}
