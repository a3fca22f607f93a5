/** Says in a dialog whether and until when it can be undone, and offers to skip the trash. */

import { useState } from "preact/hooks";
import { Choice } from "../components/fields.js";
import { destinationPath } from "../lib/api.js";
import { isDurable } from "../lib/durability.js";
import { time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { isRetainedQueue } from "../lib/mqtt.js";

/**
 * @param {DestinationRef} destination
 * @returns {{isUndoable?: boolean, sentence: string}} neither is known until the broker answers
 */
export function useUndoPeriod(destination) {
	// One who may delete some retained messages may not be allowed to see their queue.
	const isKnownDurable = isRetainedQueue(destination);
	/** @type {{data?: Broker}} */
	const { data: broker } = useLive("broker");
	/** @type {{data?: DestinationStatus}} */
	const { data: status } = useLive(isKnownDurable ? null : destinationPath(destination));
	if (!broker || !(isKnownDurable || status)) return { sentence: "" };
	if (!broker.trash_max_age_ms) {
		return {
			isUndoable: false,
			sentence: t("This cannot be undone, because the trash is turned off."),
		};
	}
	if (status && !isDurable(status)) {
		return {
			isUndoable: false,
			sentence: t("This cannot be undone, because the trash takes only from durable queues."),
		};
	}
	return {
		isUndoable: true,
		sentence: t("This can be undone until {time}, unless the trash needs the room sooner.", {
			time: time(Date.now() + broker.trash_max_age_ms),
		}),
	};
}

/**
 * @param {DestinationRef} destination
 * @param {{hint: string, keepsNothing?: boolean}} options `hint` explains the checkbox, and
 *     `keepsNothing` says that nothing would go to the trash
 * @returns {{permanent: boolean, isFinal: boolean, fields: View}} `isFinal` is false only if the
 *     messages are known to go to the trash
 */
export function useTrashChoice(destination, { hint, keepsNothing }) {
	const [permanent, setPermanent] = useState(false);
	const { isUndoable, sentence } = useUndoPeriod(destination);
	const skipsTrash = permanent || Boolean(keepsNothing);
	const fields = html`
		<p>${skipsTrash ? t("This cannot be undone.") : sentence}</p>
		<${Choice}
			label=${t("Delete permanently")}
			hint=${hint}
			checked=${permanent}
			set=${setPermanent}
		/>
	`;
	return { permanent, isFinal: skipsTrash || !isUndoable, fields };
}
