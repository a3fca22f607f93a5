/** The state of the scheduled backups, as the Backups page and the overview show it. */

import { duration, size, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { Card, KeyValues } from "./layout.js";
import { Badge } from "./notices.js";

/**
 * @param {BackupResult | null} last
 * @returns {View}
 */
function lastResult(last) {
	if (!last) return t("None yet");
	if (last.error) return html`<${Badge} state="failed" /> ${time(last.ended_at)}`;
	const facts = t("{size}, in {duration}", {
		size: size(last.bytes),
		duration: duration(Date.parse(last.ended_at) - Date.parse(last.started_at)),
	});
	return html`
		<span class="badge good">${t("Verified")}</span> ${time(last.ended_at)}${" "}
		<span class="muted">${facts}</span>
	`;
}

/**
 * @param {Backups} backups
 * @returns {View}
 */
function nextRun({ running_since: since, next_at: next }) {
	if (since) return t("Running since {time}", { time: time(since) });
	return next ? time(next) : t("Not scheduled");
}

/**
 * @param {Backups} backups
 * @returns {[string, View][]} items for `KeyValues`
 */
export function backupStatus(backups) {
	const { last, last_success_at: success } = backups;
	return [
		[t("Last backup"), lastResult(last)],
		[t("Last good backup"), last?.error && success ? time(success) : null],
		[t("Next backup"), nextRun(backups)],
	];
}

/** @returns {View} */
export function BackupSummary() {
	/** @type {import("../lib/hooks.js").Live<Backups>} */
	const { data: backups } = useLive("backups");
	if (!backups) return null;
	const link = html`<a href="#/backups">${t("Schedule and files")}</a>`;
	return html`
		<${Card} title=${t("Backups")} tools=${link}>
			<${KeyValues} items=${backupStatus(backups)} />
		<//>
	`;
}
