/** The overview explains each cause of a stuck queue, and its remedy takes at most five clicks. */

import assert from "node:assert/strict";
import { consoleTest, sees } from "./support.js";

const MAX_CLICKS = 5;

const stuck = (broker) => broker.send("q", "a", "b");
const spare = (broker) => broker.rest("PUT", "queues/spare");
const depthOf = async (broker, queue) => (await broker.rest("GET", `queues/${queue}`)).counts.ready;
const moveToSpare = ["Move them…", { field: "Target", text: "spare" }, "Move"];

/** In `clicks`, a string names a button or a link. Filling in a field counts as a click. */
const CAUSES = [
	{
		diagnosis: /Paused by admin, .* ago. Reason: release/,
		arrange: (broker) => broker.rest("POST", "queues/spare/pause", { reason: "release" }),
		clicks: ["Resume"],
		isFixed: async (broker) => (await broker.rest("GET", "queues/spare")).state === "running",
	},
	{
		diagnosis: /Whole broker: Paused by admin/,
		arrange: (broker) => broker.rest("POST", "broker/pause"),
		clicks: ["Resume"],
		isFixed: async (broker) => (await broker.rest("GET", "broker")).state === "running",
	},
	{
		diagnosis: /No consumer is attached, with 2 messages/,
		arrange: stuck,
		clicks: moveToSpare,
		isFixed: async (broker) => (await depthOf(broker, "spare")) === 2,
	},
	{
		diagnosis: /No consumer's selector matches 2 messages/,
		arrange: (broker) => stuck(broker).then(() => broker.consumer("q", "selector:a = 1\n")),
		clicks: moveToSpare,
		isFixed: async (broker) => (await depthOf(broker, "spare")) === 2,
	},
	{
		diagnosis: /has held 2 messages for \d+ s without acknowledging/,
		arrange: (broker) => stuck(broker).then(() => broker.consumer("q")),
		clicks: ["Close the connection…", "Close connection"],
		isFixed: async (broker) => (await depthOf(broker, "q")) === 2,
	},
	{
		diagnosis: /A redelivery delay holds back 1 message. The next is due/,
		arrange: (broker) => broker.fail("q", { redelivery_delay_ms: 600_000 }, null, "a"),
		clicks: ["Deliver them now…", "Deliver now"],
		isFixed: async (broker) => (await depthOf(broker, "q")) === 1,
	},
	{
		diagnosis: /Prepared transaction \d+ has held 1 message/,
		arrange: (broker) => broker.python("support.prepare_branch", broker.port, "q"),
		clicks: ["Commit…", "Commit", "Close"],
		isFixed: async (broker) => (await depthOf(broker, "q")) === 1,
	},
	{
		diagnosis: /It is full at max_messages = 2/,
		arrange: (broker) =>
			broker.rest("PUT", "queues/q", { max_messages: 2 }).then(() => stuck(broker)),
		clicks: ["Raise the limit…", "Save"],
		isFixed: (broker) => stuck(broker).then(Boolean, () => false),
	},
	{
		diagnosis: /1 message failed elsewhere/,
		arrange: (broker) => broker.deadLetter("q", "timeout", "a"),
		clicks: ["Review and retry", "Retry"],
		isFixed: async (broker) => (await depthOf(broker, "q")) === 1,
	},
	{
		diagnosis: /The broker is short of disk space/,
		arrange: async (broker) => {
			await broker.send("q", "m".repeat(3_000_000));
			await broker.rest("PATCH", "settings", { "limits.disk_bytes": "2MiB" });
		},
		clicks: ["Show the largest", "q", "Delete…", "Delete"],
		isFixed: async (broker) => !(await broker.rest("GET", "broker")).disk.full,
	},
];

async function click(page, step) {
	const scope = (await page.locator("dialog[open]").count())
		? page.getByRole("dialog")
		: page.getByRole("main");
	if (step.field) return scope.getByLabel(step.field).fill(step.text);
	const named = { name: step, exact: true };
	return scope.getByRole("button", named).or(scope.getByRole("link", named)).first().click();
}

for (const { diagnosis, arrange, clicks, isFixed } of CAUSES) {
	consoleTest(
		`fixed in ${clicks.length} clicks: ${diagnosis.source}`,
		async ({ broker, page, visit }) => {
			await spare(broker);
			await arrange(broker);
			await visit("");
			await sees(page, diagnosis);
			assert.ok(!(await isFixed(broker)) && clicks.length <= MAX_CLICKS);

			for (const step of clicks) await click(page, step);

			// A row stays for as long as the pointer rests on it.
			await page.mouse.move(0, 0);
			await page.getByText(diagnosis).first().waitFor({ state: "detached" });
			assert.ok(await isFixed(broker));
		},
	);
}
