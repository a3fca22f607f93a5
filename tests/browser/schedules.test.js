/** The Schedules page, and the diagnosis of the queue that holds the schedules. */

import assert from "node:assert/strict";
import { confirm, consoleTest, follow, logInAs, PASSWORD, press, sees } from "./support.js";

const HOURLY = { AMQ_SCHEDULED_PERIOD: 3_600_000, AMQ_SCHEDULED_REPEAT: 5 };

const schedule = (broker, queue, properties) => broker.send(queue, { body: "m", properties });
const rowOf = (page, text) => page.getByRole("row").filter({ hasText: text });

consoleTest("schedules are listed with their next time, and cancelled", async (context) => {
	const { broker, page, visit } = context;
	await visit("schedules");
	await sees(page, "No schedules");
	await sees(page, "waits in its own queue");

	await schedule(broker, "reports", HOURLY);
	await schedule(broker, "midsummer", { AMQ_SCHEDULED_CRON: "30 12 15 6 *" });
	await sees(rowOf(page, "reports"), "Every 1 h");
	await sees(rowOf(page, "reports"), "admin");
	await sees(rowOf(page, "midsummer"), "Without end");
	await sees(rowOf(page, "midsummer"), /Jun/);

	await press(rowOf(page, "reports"), "Cancel…");
	await confirm(page, "Cancel the schedule");
	const { items } = await broker.rest("GET", "schedules");
	assert.deepEqual(
		items.map(({ destination }) => destination.name),
		["midsummer"],
	);
});

consoleTest("the diagnosis leads to a schedule that waits", async ({ broker, page, visit }) => {
	await schedule(broker, "reports", { AMQ_SCHEDULED_PERIOD: 50, AMQ_SCHEDULED_REPEAT: -1 });
	await broker.rest("PUT", "queues/reports");
	await broker.rest("POST", "queues/reports/pause", {});

	await visit("queues/Penstock.Schedules");
	await sees(page, "cannot send 1 message to a paused or full destination");
	await follow(page, "See the schedules");
	await sees(rowOf(page, "reports"), "Its destination is paused or full.");
});

consoleTest("only a schedule that one may manage has a button", async ({ broker, page }) => {
	const grants = [{ pattern: "mine", rights: ["manage"] }, { pattern: "watched" }];
	await broker.rest("PUT", "users/olga", { role: "operator", grants, password: PASSWORD });
	for (const queue of ["mine", "watched", "hidden"]) await schedule(broker, queue, HOURLY);

	await logInAs(page, broker.url, "olga");
	await follow(page, "Schedules");
	await sees(page, "watched");

	assert.equal(await rowOf(page, "mine").getByRole("button").count(), 1);
	assert.equal(await rowOf(page, "watched").getByRole("button").count(), 0);
	assert.equal(await rowOf(page, "hidden").count(), 0);
});

consoleTest("a period below a second is shown exactly", async ({ broker, page, visit }) => {
	await schedule(broker, "often", {
		...HOURLY,
		AMQ_SCHEDULED_DELAY: 3_600_000,
		AMQ_SCHEDULED_PERIOD: 300,
	});

	await visit("schedules");

	await sees(rowOf(page, "often"), "Every 300 ms");
});
