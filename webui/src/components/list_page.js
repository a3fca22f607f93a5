/** A page that shows one list of the API as a table, with a CSV download. */

import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { Heading } from "./layout.js";
import { Table } from "./table.js";

/**
 * The remaining props and the children go to the Table.
 * @param {object} props
 * @param {string} props.title
 * @param {string} props.path of the list
 * @param {string} props.command the command that prints the same list
 * @param {Record<string, string>} props.query
 * @param {boolean} [props.follows] whether message traffic changes the list
 * @param {View} [props.button] beside the title
 * @param {View} [props.notice] above the list
 * @returns {View}
 */
export function ListPage({ title, path, command, query, follows, button, notice, ...table }) {
	const live = useLive(`${path}${queryString({ cursor: query.cursor })}`, follows);
	return html`
		<${Heading} title=${title}>
			<${CsvButton} action=${actions.csv(path, command)} />
			${button}
		<//>
		${notice}
		<section class="card"><${Table} live=${live} query=${query} ...${table} /></section>
	`;
}
