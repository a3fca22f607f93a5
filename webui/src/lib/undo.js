/** Tells which jobs can still be undone. */

import { useLive } from "./hooks.js";
import { isRetainedQueue } from "./mqtt.js";
import { may } from "./rights.js";

/**
 * A job names its item of the trash even after that was restored, emptied or has expired, so this
 * asks what is left. The trash does not list changes of priority, so for those it looks for a later
 * job that undid them. Where the broker cannot say, Undo is offered, and its dry run tells.
 * @param {JobAction[]} actions of the jobs that will be checked; only what they need is fetched
 * @returns {(job: Job) => boolean}
 */
export function useUndoCheck(actions) {
	/** @type {import("./hooks.js").Live<Page<TrashItem>>} */
	const trash = useLive(actions.includes("purge") ? "trash?limit=1000" : null);
	/** @type {import("./hooks.js").Live<Page<Job>>} */
	const jobs = useLive(actions.includes("reprioritize") ? "jobs?limit=1000" : null);

	/** @param {string} id */
	const hasMessages = (id) => {
		const item = trash.data?.items.find((it) => it.id === id);
		return item ? item.messages > 0 : Boolean(trash.problem || trash.data?.next);
	};
	/** @param {string} id */
	const hasPriorities = (id) => {
		const undos = jobs.data?.items.filter((it) => it.action === "restore_priorities");
		const isSpent = undos?.some((it) => it.trash === id && it.state === "done" && !it.dry_run);
		return undos ? !isSpent : Boolean(jobs.problem);
	};
	return ({ action, state, done, from, to, trash: id }) => {
		if (state === "running" || !done) return false;
		if (action === "move") return to?.type === "queue" || Boolean(to?.subscription);
		// The trash shows retained messages only to those who observe every destination.
		if (action === "purge" && id && isRetainedQueue(from) && !may("observe all")) return true;
		if (action === "purge" && id) return hasMessages(id);
		return action === "reprioritize" && id ? hasPriorities(id) : false;
	};
}
