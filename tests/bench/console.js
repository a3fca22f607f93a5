/** How soon each page of the console is usable on a large broker, and what else is slow there. */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { Broker, launchChromium, logIn } from "../browser/support.js";

const DESTINATIONS = 20_000;
const DEPTH = 1_000_000;
const DEAD_LETTERS = 100_000;
const BATCH = 10_000;
const RUNS = 3;
const AIM_MS = 1000;

const ROW = "tbody tr";
const EMPTY = ".empty strong";

async function inBatches(count, size, send) {
	for (let done = 0; done < count; done += size) await send(done);
}

/** Each destination has a message and no consumer, so all of them need attention. */
async function fill(broker) {
	const body = "m".repeat(1024);
	const names = Array.from({ length: DESTINATIONS }, (_, n) => `queue.${n}`);
	const numbered = (first) =>
		Array.from({ length: BATCH }, (_, n) => ({ body, properties: { n: first + n } }));
	await inBatches(DESTINATIONS, 100, (first) =>
		Promise.all(names.slice(first, first + 100).map((name) => broker.send(name, "m"))),
	);
	await inBatches(DEAD_LETTERS, BATCH, () =>
		broker.send("late", ...Array(BATCH).fill({ body, ttl_ms: 1 })),
	);
	await inBatches(DEPTH, BATCH, (first) => broker.send("deep", ...numbered(first)));
	await broker.rest("PUT", "topics/news/subscriptions/mine");
	await broker.rest("POST", "queues/deep/reprioritize?wait=60", {
		priority: 4,
		filter: { limit: 1 },
	});
	return (await broker.send("deep", { body, correlation_id: "last" }))[0];
}

async function timed(action) {
	const started = performance.now();
	await action();
	return performance.now() - started;
}

async function median(measure) {
	const times = [];
	for (let run = 0; run < RUNS; run++) times.push(await measure());
	return Math.round(times.sort((a, b) => a - b)[Math.floor(RUNS / 2)]);
}

/** From a blank tab, so loading the console's own files counts too. */
async function untilShown(page, url, selector) {
	await page.goto("about:blank");
	return timed(async () => {
		await page.goto(url, { waitUntil: "commit" });
		await page.waitForFunction((css) => document.querySelector(css), selector, { polling: 10 });
	});
}

async function reportPages(broker, page, lastId) {
	const pages = [
		["", ROW],
		["destinations", ROW],
		["destinations?sort=-depth", ROW],
		["destinations?q=deep", ROW],
		["queues/deep", ROW],
		["queues/deep?tab=traffic", "canvas"],
		["queues/deep?tab=consumers", EMPTY],
		["queues/deep?tab=attributes", ROW],
		[`queues/deep/messages/${lastId}`, "pre"],
		["topics/news", ROW],
		["dead-letters", ROW],
		["find", "[type=search]"],
		["jobs", ROW],
		["connections", EMPTY],
		["transactions", EMPTY],
		["audit", ROW],
		["policies", EMPTY],
		["factories", EMPTY],
		["settings", ROW],
		["api", ".api-entry"],
	];
	for (const [path, selector] of pages) {
		const ms = await median(() => untilShown(page, `${broker.url}/#/${path}`, selector));
		console.log(
			`${`page /${path}`.padEnd(48)} ${ms} ms${ms > AIM_MS ? `  MISSES ${AIM_MS} ms` : ""}`,
		);
	}
	for (const path of ["find?id=last", `queues/deep?selector=n%3D${DEPTH - 1}`]) {
		const ms = await untilShown(page, `${broker.url}/#/${path}`, ROW);
		console.log(`${`search /${path}`.padEnd(48)} ${Math.round(ms)} ms`);
	}
	await page.goto("about:blank");
}

async function reportStreams(broker) {
	for (const [name, line] of [
		["scrape of /metrics", `curl -sf -u admin ${broker.url}/metrics -o /dev/null`],
		["export of the deep queue", "penstock message export deep >deep.jsonl"],
		["import of it, in batches", "cat deep.jsonl | penstock message import again --in-batches"],
	]) {
		console.log(`${name.padEnd(48)} ${Math.round(await timed(() => broker.shell(line)))} ms`);
	}
}

async function main() {
	const broker = new Broker(await mkdtemp(`${tmpdir()}/penstock-`));
	const browser = await launchChromium();
	try {
		await broker.start();
		const lastId = await fill(broker);
		const page = await browser.newPage();
		await page.goto(broker.url);
		await logIn(page);
		await page.locator(".app-header").waitFor();
		console.log(`The console, with ${DESTINATIONS} destinations and a queue of ${DEPTH}:`);
		await reportPages(broker, page, lastId);
		await reportStreams(broker);
	} finally {
		await browser.close();
		await broker.end("SIGTERM");
		await rm(broker.directory, { recursive: true });
	}
}

await main();
