/** Makes a double click on a button count as one click. */

/** The longest pause within a double click, by the default of common systems. */
export const DOUBLE_CLICK_MS = 500;

/**
 * Swallows the rest of the current double click. Its first click may open or close a dialog, or
 * replace a button, so the second could hit anything.
 * @returns {void}
 */
export function dropSecondClick() {
	/** @param {MouseEvent} event */
	const onClick = (event) => {
		if (event.detail < 2) return removeEventListener("click", onClick, true);
		event.preventDefault();
		return event.stopPropagation();
	};
	addEventListener("click", onClick, true);
}
