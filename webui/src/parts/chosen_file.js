/** The file that a dialog sends to the broker. */

import { useState } from "preact/hooks";
import { Problem } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { FileField } from "./fields.js";

/**
 * A browser will not read a file that was edited after it was chosen, and reports that as a fault
 * of the network. `explain` takes the failure of a request, and throws its real cause.
 * @param {string} hint
 * @returns {{file?: File, field: View, explain: (problem: Problem) => Promise<never>}}
 */
export function useChosenFile(hint) {
	const [file, setFile] = useState(/** @type {File | undefined} */ (undefined));
	const [emptied, setEmptied] = useState(0);
	/** @returns {never} */
	const refuseFile = () => {
		// Only an empty field reports that the same file is chosen again.
		setEmptied((times) => times + 1);
		throw new Problem(
			"file_changed",
			t("The file has changed or gone since it was chosen. Choose it again."),
		);
	};
	/** @param {Problem} problem */
	const explain = async (problem) => {
		if (problem.code === "unreachable") await file?.slice(0, 1).arrayBuffer().catch(refuseFile);
		throw problem;
	};
	const field = html`
		<${FileField} key=${emptied} label=${t("File")} hint=${hint} set=${setFile} />
	`;
	return { file, field, explain };
}
