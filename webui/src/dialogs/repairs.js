/** Move, retry, reprioritize and purge. */

import { useId, useState } from "preact/hooks";
import { queryString } from "../lib/api.js";
import { placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useAction, useLive } from "../lib/requests.js";
import { Opener } from "../parts/dialog.js";
import { Choice, DESTINATION_TYPES, Field, PRIORITIES } from "../parts/fields.js";
import { ProblemNotice } from "../parts/notices.js";
import { ensureDestination } from "./create.js";
import { JobDialog } from "./job.js";

/** @typedef {import("./job.js").JobProps} JobProps */

/**
 * @param {JobProps} props
 * @returns {View}
 */
function MoveDialog(props) {
	const [type, setType] = useState("queue");
	const [name, setName] = useState("");
	const [autoPause, setAutoPause] = useState(true);
	const [revision, setRevision] = useState(0);
	const { run, problem } = useAction();
	const suggestionsId = useId();
	/** @type {{data?: Page<Destination>}} */
	const { data: known } = useLive(`destinations${queryString({ type, q: name, limit: 20 })}`);
	const to = { type, name };
	const create = () => run(() => ensureDestination(to).then(() => setRevision(revision + 1)));
	/** @param {string} code */
	const remedy = (code) =>
		code === "not_found" &&
		!known?.items.some((item) => item.name === name) &&
		html`<button type="button" onClick=${create}>Create it</button>`;

	return html`<${JobDialog}
		...${props}
		action="move"
		title="Move messages from ${placeName(props.place)}"
		verb="Move"
		outcome="move"
		fields=${name ? { to, auto_pause: autoPause } : null}
		unready="Name the target to see how many will move."
		revision=${revision}
		remedy=${remedy}
	>
		<div class="row">
			<${Field} label="Target" list=${suggestionsId} required value=${name} set=${setName} />
			<${Field} label="Type" options=${DESTINATION_TYPES} value=${type} set=${setType} />
		</div>
		<datalist id=${suggestionsId}>
			${known?.items.map((item) => html`<option value=${item.name} />`)}
		</datalist>
		<${Choice}
			label="Pause both, move, restore"
			hint="A move needs both ends paused. Afterwards each is as you left it."
			checked=${autoPause}
			set=${setAutoPause}
		/>
		<${ProblemNotice} problem=${problem} />
	<//>`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
function RetryDialog(props) {
	return html`<${JobDialog}
		...${props}
		action="retry"
		title="Retry dead letters in ${placeName(props.place)}"
		verb="Retry"
		outcome="be retried"
		fields=${{}}
	>
		<p>Each returns to the queue or subscription where it failed, with a fresh count.</p>
	<//>`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
function ReprioritizeDialog(props) {
	const [priority, setPriority] = useState("9");
	return html`<${JobDialog}
		...${props}
		action="reprioritize"
		title="Change priority in ${placeName(props.place)}"
		verb="Change priority"
		outcome="get priority ${priority}"
		fields=${{ priority: Number(priority) }}
	>
		<${Field} label="New priority" options=${PRIORITIES} value=${priority} set=${setPriority} />
	<//>`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
function PurgeDialog(props) {
	return html`<${JobDialog}
		...${props}
		action="purge"
		title="Delete messages from ${placeName(props.place)}"
		verb="Delete"
		outcome="be deleted for good"
		danger
		fields=${{}}
	/>`;
}

/**
 * @param {Omit<JobProps, "onClose"> & {disabled?: boolean, retriable: boolean}} props
 * @returns {View}
 */
export function RepairButtons({ retriable, ...props }) {
	return html`${retriable && html`<${Opener} dialog=${RetryDialog} ...${props}>Retry…<//>`}
		<${Opener} dialog=${MoveDialog} ...${props}>Move…<//>
		<${Opener} dialog=${ReprioritizeDialog} ...${props}>Change priority…<//>
		<${Opener} dialog=${PurgeDialog} ...${props}>Delete…<//>`;
}
