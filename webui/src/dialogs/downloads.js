/** The dialogs that download messages, a list as CSV, the definitions or a backup. */

import { useState } from "preact/hooks";
import { Dialog, DialogButton } from "../components/dialog.js";
import { Preview } from "../components/notices.js";
import { actions, filterQuery } from "../lib/actions.js";
import { call, destinationPath, fetchResponse, readChunks, withQuery } from "../lib/api.js";
import { count, destinationName, messageCount, size } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { FilterField } from "./job.js";

const NEW_LINE = 10;
const KEEP_URL_MS = 60_000;

/**
 * Fetches every page of a download, and hands the file to the browser only once it is complete.
 * @param {Action} action
 * @param {AbortSignal} signal
 * @param {(lines: number, bytes: number) => void} onProgress
 * @returns {Promise<void>}
 */
async function save({ path, output = "" }, signal, onProgress) {
	/** @type {Blob[]} */
	const chunks = [];
	let [lines, bytes, cursor] = [0, 0, ""];
	do {
		const response = await fetchResponse("GET", withQuery(path, { cursor }), { signal });
		await readChunks(response, (chunk) => {
			chunks.push(new Blob([chunk]));
			for (let at = -1; (at = chunk.indexOf(NEW_LINE, at + 1)) >= 0; ) lines++;
			onProgress(lines, (bytes += chunk.length));
		});
		cursor = response.headers.get("Next-Cursor") ?? "";
	} while (cursor);
	const href = URL.createObjectURL(new Blob(chunks));
	Object.assign(document.createElement("a"), { href, download: output }).click();
	setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
}

/**
 * @param {{title: string, action: Action, total?: number, ready?: boolean, reasonHint?: string |
 *     false, onClose: () => void, children?: View}} props `total` is the expected number of lines
 * @returns {View}
 */
export function DownloadDialog({ action, total, children, ...rest }) {
	const [done, setDone] = useState(/** @type {{lines: number, bytes: number} | null} */ (null));
	/** @type {(lines: number, bytes: number) => void} */
	const onProgress = (lines, bytes) => setDone({ lines, bytes });
	/** @type {(action: Action, signal: AbortSignal) => Promise<void>} */
	const submit = (it, signal) => {
		onProgress(0, 0);
		return save(it, signal, onProgress).finally(() => setDone(null));
	};
	return html`
		<${Dialog} submitLabel=${t("Download")} action=${() => action} submit=${submit} ...${rest}>
			${children}
			${done &&
			html`
				<label class="muted">
					${total ? t("Lines so far: {n}", { n: count(done.lines) }) : size(done.bytes)}
					<progress ...${total ? { max: total, value: done.lines } : {}} />
				</label>
			`}
		<//>
	`;
}

/**
 * @param {import("./job.js").JobProps} props
 * @returns {View}
 */
export function ExportDialog({ destination, filter: given, onClose }) {
	const [filter, setFilter] = useState(given);
	const path = destinationPath(destination, "/count", filterQuery(filter));
	/** @type {import("../lib/hooks.js").Live<{count: number, bytes: number}>} */
	const preview = usePreview(path, (signal) => call("GET", path, { signal }));
	const total = preview.data?.count ?? 0;
	const values = { messages: messageCount(total), size: size(preview.data?.bytes ?? 0) };
	const show = () => html`
		<p class="notice info">${t("{messages} will be exported, with {size} of bodies.", values)}</p>
	`;
	return html`
		<${DownloadDialog}
			title=${t("Export messages from {destination}", {
				destination: destinationName(destination),
			})}
			action=${actions.exportMessages(destination, filter)}
			total=${total}
			ready=${total > 0}
			onClose=${onClose}
		>
			<p>
				${t(
					"The messages stay where they are. The file is JSON Lines, and an import restores all of it.",
				)}
			</p>
			<${FilterField} filter=${filter} problem=${preview.problem} set=${setFilter} />
			<${Preview} preview=${preview} show=${show} />
		<//>
	`;
}

/**
 * @param {{action: Action}} props
 * @returns {View}
 */
export function CsvButton({ action }) {
	const about = html`<p>${t("The file has every row that matches, and not only this page.")}</p>`;
	const dialog = (/** @type {object} */ props) => html`
		<${DownloadDialog}
			...${props}
			title=${t("Download as CSV")}
			action=${action}
			reasonHint=${false}
		>
			${about}
		<//>
	`;
	return html`<${DialogButton} dialog=${dialog} needs="" className="plain">CSV…<//>`;
}
