/**
 * The broker's sentences on the trace, the trash and retention in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const HISTORY_MESSAGES = {
	"Job {1} is using those messages; wait for it to end, or cancel it.":
		"ジョブ {1} がそれらのメッセージを使用しています。終了を待つか、中止してください。",
	"The schedule was cancelled.": "スケジュールが中止されました。",
	"No subscription or queue wanted it, but the topic keeps it for retroactive consumers.":
		"受け取るサブスクリプションもキューもありませんでしたが、トピックは遡及コンシューマーのために保持しています。",
	"No subscription or queue wanted it.": "受け取るサブスクリプションやキューがありませんでした。",
	"The schedule has sent its last message.": "スケジュールが最後のメッセージを送信しました。",
	"The schedule's temporary destination has gone.": "スケジュールの一時宛先がなくなりました。",
	"Its queue or subscription was deleted.": "キューまたはサブスクリプションが削除されました。",
	"left_after, left_before, left_by and consumer select among retained messages, and these still wait; leave them out, or replay.":
		"left_after、left_before、left_by、consumer は保持メッセージ用の条件で、待機中のメッセージには使えません。指定を外すか、リプレイを使ってください。",
	"left_before is not later than left_after, so nothing can match; swap them.":
		"left_before が left_after より後ではないため、何も一致しません。入れ替えてください。",
	"The role app is not told what others consumed; leave out `consumer`.":
		"app ロールには、ほかのユーザーが受信した内容は開示されません。`consumer` の指定を外してください。",
	"Its temporary queue or non-durable subscription ended.":
		"一時キューまたは非永続サブスクリプションが終了しました。",
	"The trash has no item {1}; it was restored or emptied, or has passed trash.max_age_ms or given way for room.":
		"ごみ箱に項目 {1} はありません。復元または削除されたか、trash.max_age_ms を過ぎたか、容量を空けるために破棄されました。",
	"A newer message had the same last_value_key.":
		"同じ last_value_key を持つ新しいメッセージが届きました。",
	"The messages that the dry run counted are not these, or are no longer kept, so nothing was changed; do the dry run again.":
		"プレビューで数えたメッセージと異なるか、既に保持されていないため、何も変更していません。もう一度プレビューしてください。",
	"{1} more messages would pass limits.memory_bytes, so nothing was changed; select fewer, or raise the limit.":
		"メッセージが {1} 件増えると limits.memory_bytes を超えるため、何も変更していません。件数を減らすか、上限を上げてください。",
	"{1} retains no messages, so there are none to replay; set its retain_ms.":
		"{+1} はメッセージを保持していないため、リプレイできません。retain_ms を設定してください。",
	"Undoing a reprioritize cannot release messages; close their connections first, and leave out `release`.":
		"優先度変更の取り消しでは、配信中のメッセージを取り戻せません。先に接続を切断し、`release` は指定しないでください。",
	"Job {1} was a permanent purge, so it cannot be undone; only a backup has its messages.":
		"ジョブ {1} は完全削除のため、取り消せません。メッセージはバックアップにしか残っていません。",
	"Job {1} left nothing in the trash: it changed nothing, or the trash was off, or its queue was not durable.":
		"ジョブ {1} はごみ箱に何も残していません。何も変更しなかったか、ごみ箱が無効だったか、キューが永続的ではありませんでした。",
	"Job {1} is a {2}, and only a move, a purge or a reprioritize can be undone.":
		"ジョブ {1} は{+2}のジョブです。取り消せるのは移動、メッセージ削除、優先度変更だけです。",
	"A client removed it from the scheduler.": "クライアントがスケジューラーから削除しました。",
	"Message {1} is not retained here; it may have passed retain_ms.":
		"メッセージ {1} はここに保持されていません。retain_ms を過ぎた可能性があります。",
	"The trash reached trash.max_bytes or its limit on items, so its oldest messages can no longer be restored; raise that setting, or delete the items that you do not need.":
		"ごみ箱が trash.max_bytes または項目数の上限に達したため、古いメッセージは復元できなくなりました。この設定を上げるか、不要な項目を削除してください。",
	"The disk was nearly at its limit, so the oldest messages in the trash can no longer be restored; free some disk space, or raise limits.disk_bytes if it is set.":
		"ディスクが上限に近づいたため、ごみ箱の古いメッセージは復元できなくなりました。ディスクを空けるか、limits.disk_bytes を設定している場合は上げてください。",
	"Retained messages reached retention.max_bytes, so the oldest can no longer be replayed; raise that setting, or lower retain_ms.":
		"保持メッセージが retention.max_bytes に達したため、古いものはリプレイできなくなりました。この設定を上げるか、retain_ms を短くしてください。",
	"The disk was nearly at its limit, so the oldest retained messages can no longer be replayed; free some disk space, or raise limits.disk_bytes if it is set.":
		"ディスクが上限に近づいたため、古い保持メッセージはリプレイできなくなりました。ディスクを空けるか、limits.disk_bytes を設定している場合は上げてください。",
	"The disk was nearly at its limit, so the trace lost its oldest events; free some disk space, or raise limits.disk_bytes if it is set.":
		"ディスクが上限に近づいたため、トレースの古いイベントを破棄しました。ディスクを空けるか、limits.disk_bytes を設定している場合は上げてください。",
};
