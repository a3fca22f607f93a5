/** Deletes a destination or a subscription. */

import { actions } from "../lib/actions.js";
import { messageCount, placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { placeLink } from "../lib/route.js";
import { ConfirmDialog, Opener } from "../parts/dialog.js";

/**
 * Only what the reader has been warned of is forced, so messages that come meanwhile stop it.
 * @param {{place: Place, holder: Holder}} props
 * @returns {View}
 */
export function DeletePlace({ place, holder }) {
	const { type, name, subscription } = place;
	const force = subscription ? holder.consumers > 0 : holder.depth > 0;
	const warning = holder.depth
		? t("It holds {messages}. They will be deleted for good, and its consumers cancelled.", {
				messages: messageCount(holder.depth),
			})
		: t("It is empty. Its consumers will be cancelled.");
	const leave = () => {
		location.hash = subscription ? placeLink({ type, name }) : "#/destinations";
	};
	return html`
		<${Opener}
			dialog=${ConfirmDialog}
			title=${t("Delete {name}", { name: placeName(place) })}
			verb=${t("Delete")}
			action=${actions.remove(place, force)}
			warning=${warning}
			then=${leave}
		>
			${t("Delete {name}…", { name: label(subscription ? "subscription" : type).toLowerCase() })}
		<//>
	`;
}
