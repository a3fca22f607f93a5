/** Shows a table that is too wide for its container as a stack of labelled rows. */

import { useLayoutEffect, useRef } from "preact/hooks";

/**
 * Gives the table's container the class `stacked` when the table overflows it. The class stays
 * until the window's width changes, so that changing numbers cannot make the layout flicker.
 * @returns {import("preact").RefObject<HTMLElement>} for the container
 */
export function useStacking() {
	const container = useRef(/** @type {HTMLElement | null} */ (null));
	const stackIfTooWide = () => {
		const box = container.current;
		if (box && box.scrollWidth > box.clientWidth) box.classList.add("stacked");
	};
	useLayoutEffect(stackIfTooWide);
	useLayoutEffect(() => {
		let width = innerWidth;
		const onResize = () => {
			if (width === innerWidth) return;
			width = innerWidth;
			container.current?.classList.remove("stacked");
			stackIfTooWide();
		};
		addEventListener("resize", onResize);
		return () => removeEventListener("resize", onResize);
	}, []);
	return container;
}
