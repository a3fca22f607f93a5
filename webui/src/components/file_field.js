/** The file field of the dialogs that upload a file. */

import { useState } from "preact/hooks";
import { Problem } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { FileField } from "./fields.js";

/**
 * A browser refuses to read a file that was edited after it was chosen, and reports a network
 * error. `explain` takes a failed upload's Problem and throws the real cause.
 * @param {string} hint
 * @returns {{file?: File, field: View, explain: (problem: Problem) => Promise<never>}}
 */
export function useFileField(hint) {
	const [file, setFile] = useState(/** @type {File | undefined} */ (undefined));
	const [resets, setResets] = useState(0);
	/** @returns {never} */
	const refuseFile = () => {
		// Reset the field, since choosing the same file again fires no event otherwise.
		setResets((times) => times + 1);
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
		<${FileField} key=${resets} label=${t("File")} hint=${hint} set=${setFile} />
	`;
	return { file, field, explain };
}
