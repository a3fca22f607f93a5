/** Closes a connection, and decides a transaction in place of its manager. */

import { actions } from "../lib/actions.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { ConfirmDialog, Opener } from "../parts/dialog.js";

/**
 * @param {{connection: {id: string, peer: string}, style?: string, children: View}} props
 * @returns {View}
 */
export function CloseConnection({ connection: { id, peer }, ...rest }) {
	return html`
		<${Opener}
			dialog=${ConfirmDialog}
			needs="manage all"
			title=${t("Close the connection from {peer}", { peer })}
			verb=${t("Close connection")}
			action=${actions.closeConnection(id)}
			warning=${t(
				"The messages that it holds return to their queues. The client may connect again.",
			)}
			...${rest}
		/>
	`;
}

/**
 * @param {{transaction: {id: string, state: string}}} props
 * @returns {View}
 */
export function Decisions({ transaction: { id, state } }) {
	const forcing = t(
		"Its manager may decide its other resources the other way. Force it only if the manager is gone, or you know its decision.",
	);
	const forgetting = t(
		"Its manager will not learn what became of it. Forget it only if the manager is gone.",
	);
	const open = state === "prepared" || state === "active";
	/** @type {[boolean, string, string, string][]} */
	const choices = [
		[state === "prepared", "commit", t("Commit"), forcing],
		[open, "rollback", t("Roll back"), forcing],
		[!open, "forget", t("Forget"), forgetting],
	];
	return choices.map(
		([possible, word, verb, warning]) =>
			possible &&
			html`
				<${Opener}
					dialog=${ConfirmDialog}
					needs="manage all"
					title=${t("Transaction {id}", { id })}
					...${{ verb, warning }}
					action=${actions.decide(id, word)}
				>
					${`${verb}…`}
				<//>
			`,
	);
}
