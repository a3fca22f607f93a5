/** The Backups page: the schedule, the last result, and the backups that are kept. */

import { useEffect } from "preact/hooks";
import { backupStatus } from "../components/backups.js";
import { DialogButton } from "../components/dialog.js";
import { Card, Heading, KeyValues } from "../components/layout.js";
import { EmptyState, Warnings } from "../components/notices.js";
import { Table } from "../components/table.js";
import { BackupScheduleDialog, StartBackupDialog } from "../dialogs/backups.js";
import { count, size, time } from "../lib/format.js";
import { refresh, useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/** No event reports the end of a backup, so the page asks this often while one runs. */
const RUNNING_POLL_MS = 1000;

/** @type {import("../components/table.js").Column<KeptBackup>[]} */
const COLUMNS = [
	{ title: t("Taken at"), cell: (it) => time(it.taken_at) },
	{ title: t("Size"), className: "number", cell: (it) => size(it.bytes) },
	{ title: t("File"), className: "wrap main", cell: (it) => html`<code>${it.file}</code>` },
];

/**
 * @param {{backups: Backups, inCluster?: boolean}} props
 * @returns {View}
 */
function Schedule({ backups, inCluster }) {
	const code = (/** @type {string | null} */ text) => text && html`<code>${text}</code>`;
	const items = [
		...backupStatus(backups),
		[t("Taken by"), inCluster ? backups.last?.node : null],
		[t("Cron line"), code(backups.schedule)],
		[t("Directory"), code(backups.directory)],
		[t("Backups to keep"), count(backups.keep)],
	];
	const change = html`
		<${DialogButton} dialog=${BackupScheduleDialog} needs="administer" backups=${backups}>
			${t("Change…")}
		<//>
	`;
	return html`
		<${Card} title=${t("Schedule of backups")} tools=${change}>
			<${KeyValues} items=${items} />
		<//>
	`;
}

/**
 * @param {{broker?: Broker}} props
 * @returns {View}
 */
export function BackupsPage({ broker }) {
	/** @type {import("../lib/hooks.js").Live<Backups>} */
	const { data: backups, problem } = useLive("backups");
	const isRunning = Boolean(backups?.running_since);
	useEffect(() => {
		const timer = isRunning ? setTimeout(refresh, RUNNING_POLL_MS) : 0;
		return () => clearTimeout(timer);
	}, [backups]);
	const warnings = broker?.warnings.filter(({ code }) => code.startsWith("backup_"));
	return html`
		<${Heading} title=${t("Backups")}>
			<${DialogButton}
				dialog=${StartBackupDialog}
				needs="administer"
				className="primary"
				disabled=${!backups?.directory || isRunning}
				backups=${backups}
			>
				${t("Back up now…")}
			<//>
		<//>
		<${Warnings} broker=${broker && { ...broker, warnings }} />
		${backups && html`<${Schedule} backups=${backups} inCluster=${broker?.cluster} />`}
		<${Card} title=${t("Kept backups")}>
			<${Table}
				live=${{ data: backups && { items: backups.kept }, problem }}
				columns=${COLUMNS}
				keyOf=${(/** @type {KeptBackup} */ it) => it.file}
			>
				<${EmptyState} title=${t("No backup is kept")}>
					${t("With a schedule and a directory, the broker takes backups by itself.")}
				<//>
			<//>
		<//>
	`;
}
