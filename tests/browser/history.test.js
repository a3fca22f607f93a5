/** The trace, the trash and retained messages, beyond the three stories of stories.test.js. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { conversationsOf, journeysOf, timeIn } from "../../webui/src/lib/journeys.js";
import {
	columnIs,
	confirm,
	consoleTest,
	downloaded,
	field,
	follow,
	logInAs,
	PASSWORD,
	press,
	sees,
} from "./support.js";

const STAGES = ["waiting", "with_consumer"];
const queue = (name) => ({ type: "queue", name });

/** Makes an event of the trace at a number of milliseconds since 1970. */
function eventAt(ms, event, fields) {
	return { event, at: new Date(ms).toJSON(), id: "1", destination: queue("a"), ...fields };
}

test("a journey's time is divided among its stays, and between waiting and the consumer", () => {
	const [{ stays, startsMidway }] = journeysOf([
		eventAt(0, "sent"),
		eventAt(10, "delivered"),
		eventAt(13, "failed"),
		eventAt(113, "delivered"),
		eventAt(120, "failed"),
		eventAt(120, "dead_lettered", { to: queue("DLQ") }),
		eventAt(200, "deleted", { destination: queue("DLQ") }),
		eventAt(900, "restored", { destination: queue("DLQ") }),
	]);

	assert.ok(!startsMidway);
	assert.deepEqual(
		stays.map((stay) => [stay.place.name, ...STAGES.map((it) => timeIn(stay, it, 950))]),
		[
			["a", 110, 10],
			["DLQ", 80, null],
			["DLQ", 50, null],
		],
	);
});

test("a stay whose end the trace lacks gets no time", () => {
	const [{ stays }] = journeysOf([
		eventAt(0, "sent"),
		eventAt(5, "moved", { to: queue("untraced") }),
		eventAt(70, "delivered", { destination: queue("c") }),
	]);

	assert.deepEqual(
		stays.map((stay) => [stay.place.name, ...STAGES.map((it) => timeIn(stay, it, 80))]),
		[
			["a", 5, null],
			["untraced", null, null],
			["c", null, 10],
		],
	);
});

test("a period whose end the trace lacks is not counted", () => {
	const stayOf = (...events) => journeysOf([eventAt(0, "sent"), ...events])[0].stays[0];
	const summary = (stay) => [stay.hasGap, ...STAGES.map((it) => timeIn(stay, it))];
	const delivered = (ms, attempt) => eventAt(ms, "delivered", { attempt });
	const failed = eventAt(12, "failed", { attempt: 1 });
	const acknowledged = eventAt(903, "acknowledged");

	const whole = stayOf(delivered(10, 1), failed, delivered(900, 2), acknowledged);
	const returned = stayOf(delivered(10, 1), delivered(900, 1), acknowledged);
	const truncated = stayOf(delivered(10, 1), failed, delivered(900, 70), acknowledged);

	assert.deepEqual(summary(whole), [false, 898, 5]);
	assert.deepEqual(summary(returned), [true, 10, 3]);
	assert.deepEqual(summary(truncated), [true, 10, 5]);
	assert.deepEqual(summary(stayOf(acknowledged)), [true, null, null]);
});

test("a firing does not move its schedule", () => {
	const [, schedule] = journeysOf([
		eventAt(0, "sent", { id: "2", source_id: "1", destination: queue("b") }),
		eventAt(1, "deleted"),
	]);

	assert.deepEqual(
		schedule.stays.map(({ place, events }) => [place.name, events.length]),
		[["a", 2]],
	);
});

test("a copy has its own journey, and leaves the original where it is", () => {
	const copied = eventAt(5, "copied", { id: "2", source_id: "1", to: queue("b") });
	const [original, copy] = journeysOf([eventAt(0, "delivered"), copied]);

	assert.deepEqual([original.startsMidway, copy.startsMidway], [true, false]);
	assert.deepEqual(original.stays.map(({ place }) => place.name).join(), "a");
	assert.ok(original.stays[0].events.includes(copied));
	assert.equal(timeIn(original.stays[0], "waiting", 9), null);
	assert.deepEqual([copy.stays[0].place.name, timeIn(copy.stays[0], "waiting", 9)], ["b", 4]);
});

test("replies and firings join a conversation, and an unrelated message does not", () => {
	const journeys = journeysOf([
		eventAt(0, "sent", { id: "1", message_id: "m", correlation_id: "4" }),
		eventAt(1, "sent", { id: "2", message_id: "n", correlation_id: "m" }),
		eventAt(2, "sent", { id: "3", correlation_id: "4" }),
		eventAt(3, "sent", { id: "4" }),
		eventAt(4, "sent", { id: "5", message_id: "o", correlation_id: "n" }),
		eventAt(5, "sent", { id: "6", correlation_id: "o" }),
		eventAt(6, "sent", { id: "7", source_id: "4" }),
	]);

	assert.deepEqual(
		conversationsOf(journeys).map((it) => it.journeys.map(({ id }) => id).join()),
		["1,2,3,5,6", "4,7"],
	);
});

async function findsTheConversation({ broker, page, visit }) {
	const markup = "<img src=x onerror=alert(1)>";
	await broker.rest("PUT", "topics/news/subscriptions/mail");
	await broker.rest("POST", "topics/news/messages", [{ body: "a", correlation_id: markup }]);
	const [id] = await broker.send("asked", { body: "b", correlation_id: markup });
	await broker.consume("queues/asked");

	await visit("queues/asked?tab=departures");
	await follow(page, id);
	await sees(page, `Conversation ${markup}`);
	await sees(page, "It is in news / mail");
	await sees(page, "It was consumed from asked by admin");
	assert.equal(await page.locator("main img").count(), 0);
}

async function tellsNumbersApart({ broker, page, visit }) {
	const [id] = await broker.send("numbered", "a");
	await broker.send("correlated", { body: "b", correlation_id: id });
	await visit(`find?id=${id}`);
	await sees(page, `${id} is the broker's id of one message`);
	assert.deepEqual(await page.locator(".timeline h2").allInnerTexts(), [
		"Timeline",
		`Conversation ${id}`,
	]);
}

async function followsASchedule({ broker, page, visit }) {
	const properties = { AMQ_SCHEDULED_PERIOD: 1, AMQ_SCHEDULED_REPEAT: 1 };
	const [id] = await broker.send("ticks", { body: "a", properties });
	await visit("queues/ticks");
	await columnIs(page, 4, ["a", "a"]);
	await visit(`find?id=${id}`);
	const articles = page.locator(".timeline").first().getByRole("article");
	await sees(articles.first(), "Fired to ticks as message");
	await sees(articles.nth(2), `Fired by schedule ${id}`);
}

async function showsAnApplicationNoOthers({ broker, page }) {
	const [id] = await broker.send("own", "a");
	await broker.job("own", "purge", { permanent: true });
	const grants = [{ pattern: "own", rights: ["browse"] }];
	await broker.rest("PUT", "users/shop", { role: "app", grants, password: PASSWORD });
	const other = await page.context().browser().newPage();
	await logInAs(other, `${broker.url}/#/find?id=${id}`, "shop");
	await sees(other, "It was deleted from own at");
	await other.close();
}

async function crossesABridge({ broker, page, visit }) {
	const far = { url: `amqp://127.0.0.1:${broker.port}`, user: "admin", password: PASSWORD };
	await broker.rest("PUT", "bridges/out", { ...far, direction: "push", local: "a", remote: "b" });
	const [id] = await broker.send("a", "a");
	await visit("queues/a?tab=departures");
	await follow(page, id);
	await sees(page, "It was carried from a by the bridge out");
	await sees(page, "It is in b");
}

async function saysWhatTheTraceLacks({ broker, page, visit }) {
	await broker.rest("PUT", "queues/late", { trace: "off" });
	const [id] = await broker.send("late", "a");
	await visit("queues/late?tab=departures");
	await sees(page, "The trace is off");
	await broker.rest("PATCH", "queues/late", { trace: "persistent" });
	await broker.consume("queues/late");

	await visit(`find?id=${id}`);
	await sees(page, "Its earlier steps are not in the trace");
	await sees(page, /Part of the story.*The trace reaches back to/);
	await broker.rest("PATCH", "settings", { "trace.max_age_ms": 0 });
	await visit("find?id=none");
	await sees(page, "The trace is off, so messages that have left cannot be found");
}

async function undoesAPurgeAndAPriority({ broker, page, visit, dialog }) {
	const ids = await broker.send("q", "a", { body: "b", priority: 2 });
	await visit("queues/q");
	await press(page, "Change priority…");
	await sees(dialog, "This can be undone until");
	await confirm(page, "Change priority");
	await columnIs(page, 5, ["9", "9"]);
	await press(page, "Undo…");
	await confirm(page, "Restore priorities");
	await columnIs(page, 5, ["4", "2"]);

	await press(page, "Delete…");
	await sees(dialog, "This can be undone until");
	await confirm(page, "Delete");
	await sees(page, "Deleted 2 messages");
	await press(page, "Undo…");
	await confirm(page, "Restore");
	await columnIs(page, 2, ids);
}

async function offersOnlyAnUndoThatIsLeft({ broker, page, visit }) {
	await broker.send("spent", "a");
	await broker.job("spent", "reprioritize", { priority: 9 });
	const emptied = await broker.job("spent", "purge");
	await broker.rest("DELETE", `trash/${emptied.trash}`);
	await broker.send("spent", "b");
	const kept = await broker.job("spent", "purge");
	const undoable = page.getByRole("row").filter({ hasText: "Undo…" });
	await visit("jobs");
	await sees(undoable, "Purge");
	await sees(undoable, "Reprioritize");

	assert.equal(await undoable.count(), 2);
	await broker.rest("DELETE", `trash/${kept.trash}`);
	await undoable.filter({ hasText: "Purge" }).waitFor({ state: "detached" });
	await visit("queues/q");
}

async function skipsTheTrash({ broker, page, dialog }) {
	await press(page, "Delete…");
	await dialog.getByLabel("Delete permanently").check();
	await sees(dialog, "2 messages will be deleted for good");
	await confirm(page, "Delete");
	await sees(page, /Deleted 2 messages.*This cannot be undone/);
	assert.equal(await page.getByRole("button", { name: "Undo…" }).count(), 0);
	assert.deepEqual((await broker.rest("GET", "trash")).items, []);
}

async function undoesADeletedTopic({ broker, page, visit, dialog }) {
	await broker.rest("PUT", "topics/t", { max_messages: 7 });
	await broker.rest("PUT", "topics/t/subscriptions/full");
	await broker.rest("POST", "topics/t/messages", [{ body: "a" }]);
	await broker.rest("PUT", "topics/t/subscriptions/empty");
	await visit("topics/t");
	await press(page, "Delete topic…");
	await sees(dialog, "Only durable subscriptions and their messages can be restored");
	await confirm(page, "Delete");
	for (const left of ["empty", "full"]) {
		const line = page.locator(".finding").filter({ hasText: `the subscription t / ${left}.` });
		await press(line, "Undo…");
		await confirm(page, "Restore");
		await line.waitFor({ state: "detached" });
	}

	await sees(page, "Restored 1 message");
	const { depth, subscriptions, attributes } = await broker.rest("GET", "topics/t");
	assert.deepEqual([depth, subscriptions, attributes.max_messages], [1, 2, 7]);
}

async function followsRights({ broker, page }) {
	await broker.rest("PUT", "queues/kept", { retain_ms: 600_000 });
	await broker.send("kept", "consumed", "purged");
	await broker.consume("queues/kept", 1);
	await broker.job("kept", "purge");
	const grants = [{ pattern: "kept", rights: ["browse"] }];
	await broker.rest("PUT", "users/reader", { role: "operator", grants, password: PASSWORD });
	const other = await page.context().browser().newPage();
	const buttons = () => other.locator("main button").allInnerTexts();

	await logInAs(other, `${broker.url}/#/trash`, "reader");
	await sees(other, "1 message");
	assert.deepEqual(await buttons(), ["CSV…"]);
	await other.goto(`${broker.url}/#/queues/kept?tab=retained`);
	await sees(other.locator("tbody"), "consumed");
	assert.deepEqual(await buttons(), ["Export…"]);
}

async function saysWhatGaveWay({ broker, page, visit }) {
	await broker.rest("PATCH", "settings", { "trash.max_bytes": 1000 });
	await broker.send("large", "x".repeat(2000));
	await broker.job("large", "purge");
	await visit("trash");
	await sees(page, "To make room, 1 message of large left the trash early");
}

async function saysThatTheTrashIsOff({ broker, page, visit, dialog }) {
	await broker.rest("PATCH", "settings", { "trash.max_age_ms": 0 });
	await broker.send("last", "a");
	await visit("queues/last");
	await press(page, "Delete queue…");
	await sees(dialog, "This cannot be undone, because the trash is turned off");
	await sees(dialog, "They will be deleted for good");
	await confirm(page, "Delete");
	await sees(page, "New destination");
	assert.equal(await page.getByRole("button", { name: "Undo…" }).count(), 0);
}

async function readsARetainedMessage({ broker, page, visit, dialog }) {
	await broker.rest("PUT", "topics/r/subscriptions/s");
	await visit("topics/r/subscriptions/s?tab=retained");
	await press(page, "Turn retention on…");
	await field(dialog, "retain_ms").fill("3600000");
	await confirm(page, "Save");
	await sees(page, "Messages are retained for 1 h");
	await broker.rest("POST", "topics/r/messages", [{ body: "a" }, { body: "b" }]);
	await broker.consume("topics/r/subscriptions/s");
	await columnIs(page, 4, ["b", "a"]);

	await page.locator("tbody a").first().click();
	await sees(page, "Its consumer was admin");
	assert.equal(String(await downloaded(page, () => follow(page, "Download"))), "b");
	await press(page, "Export…");
	assert.equal(JSON.parse(await downloaded(page, () => confirm(page, "Download"))).body, "b");
	await press(page, "Replay…");
	await dialog.getByLabel("Send them somewhere else").check();
	await field(dialog, "Target").fill("elsewhere");
	await press(dialog, "Create it");
	await confirm(page, "Replay");
	await sees(page, "Replayed 1 message to elsewhere");
	assert.deepEqual(await broker.bodies("elsewhere"), ["b"]);
}

consoleTest("the trace, the trash and retention", async ({ step }) => {
	await step("a departure leads to its whole conversation", findsTheConversation);
	await step("a number that is two kinds of id gives two timelines", tellsNumbersApart);
	await step("a schedule and its firings name each other", followsASchedule);
	await step("an application is not told that the broker deleted", showsAnApplicationNoOthers);
	await step("a timeline follows a message across a bridge", crossesABridge);
	await step("the page says what the trace lacks, and that it is off", saysWhatTheTraceLacks);
	await step("a change of priority and a purge are undone", undoesAPurgeAndAPriority);
	await step("a job that was undone or emptied offers no undo", offersOnlyAnUndoThatIsLeft);
	await step("a permanent purge offers no undo", skipsTheTrash);
	await step("a deleted topic returns, a subscription at a time", undoesADeletedTopic);
	await step("who may only browse is offered no change", followsRights);
	await step("the trash says what gave way for room", saysWhatGaveWay);
	await step("a dialog says that the trash is off", saysThatTheTrashIsOff);
	await step("retention is turned on, and a retained message is read", readsARetainedMessage);
});
