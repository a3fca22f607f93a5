/** The dialogs that change the schedule of backups, and start one now. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Field } from "../components/fields.js";
import { actions } from "../lib/actions.js";
import { useConflictCheck } from "../lib/conflicts.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/** @type {Action} */
const START = { method: "POST", path: "backups", command: "backup run" };

/**
 * @param {Backups} backups
 * @param {string[]} edited the keys of the settings that the form will change
 * @returns {(action: Action) => Promise<unknown>}
 */
function useScheduleCheck({ schedule, directory, keep }, edited) {
	const items = Object.entries({ schedule, directory, keep }).map(([name, value]) => ({
		key: `backup.${name}`,
		value: String(value ?? ""),
	}));
	return useConflictCheck({
		path: "settings",
		shown: { items },
		textsOf: (/** @type {Page<Setting>} */ page) =>
			Object.fromEntries(page.items.map((it) => [it.key, it.value])),
		edited,
	});
}

/**
 * @param {{backups: Backups, onClose: () => void}} props
 * @returns {View}
 */
export function BackupScheduleDialog({ backups, onClose }) {
	const isNew = !backups.schedule && !backups.directory;
	const [schedule, setSchedule] = useState(backups.schedule ?? (isNew ? "30 2 * * *" : ""));
	const [directory, setDirectory] = useState(backups.directory ?? "/var/backups/penstock");
	const [keep, setKeep] = useState(String(backups.keep));
	// Only what has changed is stored, so the rest still follows the configuration file.
	const changes = {
		...(schedule !== (backups.schedule ?? "") && { "backup.schedule": schedule }),
		...(directory !== (backups.directory ?? "") && { "backup.directory": directory }),
		...(keep !== String(backups.keep) && { "backup.keep": keep }),
	};
	const submit = useScheduleCheck(backups, Object.keys(changes));
	return html`
		<${Dialog}
			title=${t("Schedule of backups")}
			submitLabel=${t("Save")}
			ready=${Object.keys(changes).length > 0}
			action=${() => actions.changeSettings(changes)}
			submit=${submit}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Cron line")}
				hint=${t(
					"Minute, hour, day, month and weekday, in the broker's time zone. If empty, never.",
				)}
				value=${schedule}
				set=${setSchedule}
			/>
			<${Field}
				label=${t("Directory")}
				hint=${t("On the broker's machine. Another disk than the store's is safer.")}
				required=${Boolean(schedule)}
				value=${directory}
				set=${setDirectory}
			/>
			<${Field}
				label=${t("Backups to keep")}
				type="number"
				min="1"
				required
				value=${keep}
				set=${setKeep}
			/>
		<//>
	`;
}

/**
 * @param {{backups: Backups, onClose: () => void}} props
 * @returns {View}
 */
export function StartBackupDialog({ backups: { directory, keep, kept }, onClose }) {
	return html`
		<${Dialog}
			title=${t("Back up now")}
			submitLabel=${t("Start the backup")}
			action=${() => START}
			onClose=${onClose}
		>
			<p>
				${t("The broker writes a backup to {directory}, and verifies it. Traffic goes on.", {
					directory: html`<code>${directory}</code>`,
				})}
			</p>
			${kept.length >= keep &&
			html`
				<p class="notice warn">
					${t("If it succeeds, the oldest backups are deleted, so that {keep} stay.", { keep })}
				</p>
			`}
		<//>
	`;
}
