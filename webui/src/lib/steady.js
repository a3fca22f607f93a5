/** Keeps the rows of a table still while someone points at them. */

import { createContext } from "preact";
import { useRef } from "preact/hooks";

/** True within a row that is shown though it has gone. Its buttons are disabled. */
export const RowGone = createContext(false);

/**
 * While `held`, the rows keep their order: each shows its latest figures, one that has gone is
 * marked, and new ones wait.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {boolean} held
 * @returns {{key: string, item: Item, gone: boolean}[]}
 */
export function useSteadyRows(items, keyOf, held) {
	const latest = items.map((item) => ({ key: keyOf(item), item, gone: false }));
	const shown = useRef(latest);
	const byKey = new Map(latest.map((row) => [row.key, row]));
	shown.current =
		held && shown.current.length
			? shown.current.map((row) => byKey.get(row.key) ?? { ...row, gone: true })
			: latest;
	return shown.current;
}

/**
 * Makes up for whatever grows or shrinks above the row: by scrolling, and where the page cannot
 * scroll that way, by padding it.
 * @param {Element} row
 * @returns {() => void} what lets go
 */
export function pinRow(row) {
	const { style } = document.body;
	const pageTop = () => row.getBoundingClientRect().top + scrollY;
	let top = pageTop();
	// A ResizeObserver would be too late: by then the browser has found the pointer on another row.
	const observer = new MutationObserver(() => {
		if (!row.isConnected) return;
		const wanted = scrollY + pageTop() - top;
		style.paddingTop = `${(parseFloat(style.paddingTop) || 0) + Math.max(-wanted, 0)}px`;
		if (wanted > scrollY) style.minHeight = `${wanted + innerHeight}px`;
		scrollTo(scrollX, wanted);
		top = pageTop();
	});
	observer.observe(document.body, { subtree: true, childList: true, characterData: true });
	return () => observer.disconnect();
}

/** @returns {void} */
export function unpadPage() {
	document.body.style.paddingTop = document.body.style.minHeight = "";
}
