/** Keeps the rows of a live table from moving while the pointer is over them. */

import { createContext } from "preact";
import { useRef } from "preact/hooks";

/** True inside a row that is still shown although its item is gone. Buttons there are disabled. */
export const RowGone = createContext(false);

/**
 * The rows to render. While `held`, their order is frozen: each row shows its latest data, removed
 * items are marked as `gone`, and new items are left out.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {boolean} held
 * @returns {{key: string, item: Item, gone: boolean}[]}
 */
export function useStableRows(items, keyOf, held) {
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
 * Holds a row at its position on screen when content above it grows or shrinks: by scrolling, or by
 * padding the page where it cannot scroll.
 * @param {Element} row
 * @returns {() => void} releases the row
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

/**
 * Removes the padding that `pinRow` added.
 * @returns {void}
 */
export function unpadPage() {
	document.body.style.paddingTop = document.body.style.minHeight = "";
}
