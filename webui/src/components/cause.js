/** Shows the cause of a dead letter, which may be a whole stack trace. */

import { causeText } from "../lib/broker_text.js";
import { firstLine } from "../lib/format.js";
import { html } from "../lib/html.js";

/**
 * A long cause is collapsed to its first line.
 * @param {{cause?: string}} props
 * @returns {View}
 */
export function Cause({ cause = "" }) {
	const text = causeText(cause);
	const summary = firstLine(text);
	if (summary === text.trim()) return text;
	return html`
		<details class="cause">
			<summary>${summary}</summary>
			<pre tabindex="0">${text}</pre>
		</details>
	`;
}
