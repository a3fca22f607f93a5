/** The building blocks of pages: headings, cards, statistics, key-value lists and tabs. */

import { useEffect } from "preact/hooks";
import { placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { placeLink } from "../lib/route.js";

/**
 * @param {{title: string, crumbs?: View[], badge?: View, children?: View}} props
 * @returns {View}
 */
export function Heading({ title, crumbs, badge, children }) {
	useEffect(() => {
		document.title = `${title} · Penstock`;
	}, [title]);
	return html`
		<div>
			${crumbs &&
			html`
				<nav class="crumbs" aria-label=${t("Breadcrumbs")}>
					${crumbs.map((crumb, index) => [index ? " / " : "", crumb])}
				</nav>
			`}
			<div class="row">
				<div class="row grow">
					<h1>${title}</h1>
					${badge}
				</div>
				<div class="row">${children}</div></div></div>
	`;
}

/**
 * @param {{title: string, tools?: View, children?: View}} props
 * @returns {View}
 */
export function Card({ title, tools, children }) {
	return html`
		<section class="card" aria-label=${title}>
			<header class="row">
				<h2 class="grow">${title}</h2>
				<div class="row">${tools}</div>
			</header>
			${children}
		</section>
	`;
}

/**
 * @param {{items: [string, View][], bare?: boolean}} props `bare` omits the card around them
 * @returns {View}
 */
export function Figures({ items, bare }) {
	return html`
		<dl class=${bare ? "figures" : "card figures"}>
			${items.map(
				([name, value]) => html`
					<div>
						<dt>${name}</dt>
						<dd>${value}</dd>
					</div>
				`,
			)}
		</dl>
	`;
}

/**
 * A description list. Items whose value is null or undefined are left out.
 * @param {{items: [View, View][]}} props
 * @returns {View}
 */
export function Facts({ items }) {
	const known = items.filter(([, value]) => value !== null && value !== undefined);
	return html`
		<dl class="inside facts">
			${known.map(
				([name, value]) => html`
					<dt>${name}</dt>
					<dd>${value}</dd>
				`,
			)}
		</dl>
	`;
}

/**
 * @param {{place: DestinationRef}} props
 * @returns {View}
 */
export function PlaceLink({ place }) {
	return html`<a href=${placeLink(place)}>${placeName(place)}</a>`;
}

/**
 * Links that set the URL's `tab` parameter. The first tab is the default.
 * @param {{tabs: [string, string][], current: string}} props
 * @returns {View}
 */
export function Tabs({ tabs, current }) {
	const path = location.hash.split("?")[0];
	return html`
		<nav class="tabs" aria-label=${t("Parts of this page")}>
			${tabs.map(
				([tab, title], index) => html`
					<a
						href=${index ? `${path}?tab=${tab}` : path}
						aria-current=${tab === current ? "page" : null}
					>
						${title}
					</a>
				`,
			)}
		</nav>
	`;
}
