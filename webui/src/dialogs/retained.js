/** The dialogs that replay, export and delete retained messages. */

import { useState } from "preact/hooks";
import { ConfirmDialog, DialogButton } from "../components/dialog.js";
import { Choice } from "../components/fields.js";
import { actions } from "../lib/actions.js";
import { destinationName } from "../lib/format.js";
import { historyActions } from "../lib/history_actions.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { DownloadDialog } from "./downloads.js";
import { FilterField, JobDialog } from "./job.js";
import { useTarget } from "./target.js";

/** @typedef {import("./job.js").JobProps} JobProps */

/**
 * @param {JobProps} props
 * @returns {View}
 */
function ReplayDialog(props) {
	const { destination } = props;
	const [elsewhere, setElsewhere] = useState(false);
	const { to, fields, revision, remedy } = useTarget();
	const values = { destination: destinationName(destination) };
	/** @param {JobFields} rest */
	const request = (rest) =>
		elsewhere && !to.name
			? null
			: actions.job(destination, "replay", { ...(elsewhere && { to }), ...rest });
	/** @param {string} messages */
	const previewText = (messages) =>
		t("{messages} will be replayed to {to}.", {
			messages,
			to: destinationName(elsewhere ? to : destination),
		});
	return html`
		<${JobDialog}
			...${props}
			...${{ request, previewText, revision }}
			ignoresInFlight
			title=${t("Replay messages of {destination}", values)}
			submitLabel=${t("Replay")}
			remedy=${elsewhere ? remedy : undefined}
			unready=${t("Name the target to see the count.")}
		>
			<p>
				${t("Copies are sent in the old order, and consumers see the property {property}.", {
					property: html`<code>PenstockReplayed</code>`,
				})}
			</p>
			<${Choice} label=${t("Send them somewhere else")} checked=${elsewhere} set=${setElsewhere} />
			${elsewhere && fields}
		<//>
	`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
function ExportRetainedDialog({ destination, filter: given, onClose }) {
	const [filter, setFilter] = useState(given);
	return html`
		<${DownloadDialog}
			title=${t("Export retained messages of {destination}", {
				destination: destinationName(destination),
			})}
			action=${historyActions.exportRetained(destination, filter)}
			onClose=${onClose}
		>
			<p>${t("The messages stay retained. The file is JSON Lines, which an import can read.")}</p>
			<${FilterField} filter=${filter} set=${setFilter} />
		<//>
	`;
}

/**
 * @param {Omit<JobProps, "onClose"> & {disabled?: boolean}} props
 * @returns {View}
 */
export function RetainedButtons(props) {
	return html`
		<${DialogButton} dialog=${ReplayDialog} ...${props}>${t("Replay…")}<//>
		<${DialogButton} dialog=${ExportRetainedDialog} needs="browse" ...${props}>${t("Export…")}<//>
	`;
}

/**
 * @param {{destination: DestinationRef, disabled: boolean}} props
 * @returns {View}
 */
export function EmptyRetainedButton({ destination, disabled }) {
	return html`
		<${DialogButton}
			dialog=${ConfirmDialog}
			disabled=${disabled}
			title=${t("Delete all retained messages of {destination}", {
				destination: destinationName(destination),
			})}
			submitLabel=${t("Delete for good")}
			action=${historyActions.emptyRetained(destination)}
			warning=${t(
				"All of them go, whatever the filter, and this cannot be undone. Waiting messages stay.",
			)}
		>
			${t("Delete all…")}
		<//>
	`;
}
