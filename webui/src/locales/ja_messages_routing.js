/**
 * The broker's sentences on routing, schedules and advisories in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const ROUTING_MESSAGES = {
	"{1} must be a list of up to {2} destinations, or null.":
		"{1} には {2} 個までの宛先のリスト、または null を指定してください。",
	"Penstock does not support a recurring schedule for a temporary destination in a cluster; use a permanent one.":
		"クラスターでは、一時的な宛先への繰り返しスケジュールに対応していません。永続的な宛先を使ってください。",
	"It is in the queue of schedules, but PenstockScheduleDestination names no other destination.":
		"スケジュールのキューにありますが、PenstockScheduleDestination にほかの宛先が指定されていません。",
	"Penstock does not support Artemis's address {1}; use REST or advisory topics.":
		"Artemis のアドレス {1} には対応していません。REST またはアドバイザリートピックを使ってください。",
	"Penstock does not support Artemis's ADDRESS::QUEUE, as in \"{1}\"; name the queue alone, or create a destination of that very name first.":
		"\"{1}\" のような Artemis の ADDRESS::QUEUE 形式には対応していません。キュー名だけを指定するか、その名前の宛先を先に作成してください。",
	"Penstock does not support the wildcard #, as in \"{1}\"; write >, or create a destination of that very name first.":
		"\"{1}\" のようなワイルドカード # には対応していません。> を使うか、その名前の宛先を先に作成してください。",
	"selector_aware applies only to queues; set it on those that the topic feeds.":
		"selector_aware はキューにだけ設定できます。トピックからコピーを受け取るキューに設定してください。",
	"virtual_prefix and history_messages apply only to topics; set them on one.":
		"virtual_prefix と history_messages はトピックにだけ設定できます。トピックに設定してください。",
	"dead_letter_queue must name a queue, and its only variable is ${name}; write it like DLQ.${name}":
		"dead_letter_queue にはキューを指定してください。使える変数は ${name} だけです。例: DLQ.${name}",
	"A destination in forward_to": "forward_to の宛先名",
	"{1} takes no forwarded messages and no dead letters; name another queue.":
		"{1} は転送されたメッセージやデッドレターを受け付けません。別のキューを指定してください。",
	"forward_to takes no wildcard or variable, as in \"{1}\"; name each destination.":
		"forward_to には \"{1}\" のようなワイルドカードや変数を使えません。宛先を 1 つずつ指定してください。",
	"forward_to would make a loop, in which {1} \"{2}\" leads back to {3} \"{4}\"; remove one of its steps.":
		"forward_to がループになります。{+1} \"{2}\" から {+3} \"{4}\" に戻ります。いずれかの転送を削除してください。",
	"virtual_prefix must be words or * with a dot after each; write it like Group.*.":
		"virtual_prefix は、単語または * のそれぞれの後にドットを付けて指定してください。例: Group.*.",
	"User \"{1}\" may not use the destination of scheduled job {2}, so it cannot remove it; ask an administrator.":
		"ユーザー \"{1}\" は予約ジョブ {2} の宛先を使用できないため、削除できません。管理者に依頼してください。",
	"REMOVE needs the id of a job; set scheduledJobId to the one that came with BROWSE or with a message.":
		"REMOVE にはジョブの ID が必要です。BROWSE の応答またはメッセージに付いていた値を scheduledJobId に設定してください。",
	"A message to the scheduler needs an action; set AMQ_SCHEDULER_ACTION to BROWSE, REMOVE or REMOVEALL.":
		"スケジューラーへのメッセージには操作が必要です。AMQ_SCHEDULER_ACTION に BROWSE、REMOVE、REMOVEALL のいずれかを設定してください。",
	"A request to {1} needs a destination for its answer; set its reply-to.":
		"{1} へのリクエストには応答先が必要です。reply-to を設定してください。",
	"\"{1}\" is no request for statistics; after ActiveMQ.Statistics. write Broker, Subscription or Destination.PATTERN.":
		"\"{1}\" は統計のリクエストではありません。ActiveMQ.Statistics. の後に Broker、Subscription、Destination.PATTERN のいずれかを指定してください。",
	"Penstock does not support ActiveMQ.Statistics.Broker.Reset, since others read the same counts; subtract an earlier answer.":
		"同じカウントをほかの利用者も参照するため、ActiveMQ.Statistics.Broker.Reset には対応していません。以前の応答との差を取ってください。",
	"Penstock does not support a durable or shared subscription to advisory topics; use a plain consumer.":
		"アドバイザリートピックの永続サブスクリプションや共有サブスクリプションには対応していません。通常のコンシューマーを使ってください。",
	"Penstock does not support the advisory topic \"{1}\"; it has those of connections, destinations, consumers, producers, expiry and dead letters.":
		"アドバイザリートピック \"{1}\" には対応していません。使えるのは、接続、宛先、コンシューマー、プロデューサー、期限切れ、デッドレターのものです。",
	"{1} has a consumer, so a client cannot delete it; close that first.":
		"{+1} にはコンシューマーがあるため、クライアントからは削除できません。先にコンシューマーを閉じてください。",
	"{1} holds the broker's schedules, so it takes no consumer; browse it.":
		"{+1} はブローカーのスケジュールを保持しているため、コンシューマーを接続できません。閲覧してください。",
	"{1} has \"{2}\" as its {3}; give *, or numbers from {4} to {5} as a list, a range or a step.":
		"{1} の {3} フィールドが \"{2}\" です。*、または {4} から {5} までの数値をリスト、範囲、間隔で指定してください。",
	"{1} must have five fields; give the minute, hour, day, month and weekday.":
		"{1} には 5 つのフィールドが必要です。分、時、日、月、曜日を指定してください。",
	"{1} names a day that its months do not have; correct the day or the month.":
		"{1} は、その月に存在しない日を指定しています。日または月を修正してください。",
	"{1} is \"{2}\", which the broker reserves. Subscribe to advisory topics, and send requests to the statistics plugin and the scheduler, each by itself.":
		"{+1} の \"{2}\" はブローカーの予約名です。アドバイザリートピックは購読だけ、統計プラグインとスケジューラーはリクエストの送信だけができ、ほかの宛先とまとめて指定することはできません。",
	"AMQ_SCHEDULED_REPEAT must be a whole number from 0 to {1}, or -1 to repeat until the schedule is cancelled.":
		"AMQ_SCHEDULED_REPEAT には 0 から {1} までの整数、またはスケジュールを取り消すまで繰り返す場合は -1 を指定してください。",
	"AMQ_SCHEDULED_REPEAT does nothing by itself; add AMQ_SCHEDULED_PERIOD.":
		"AMQ_SCHEDULED_REPEAT は単独では効果がありません。AMQ_SCHEDULED_PERIOD を追加してください。",
	"An endless AMQ_SCHEDULED_REPEAT would flood its destination; give it an AMQ_SCHEDULED_PERIOD above 0, and no AMQ_SCHEDULED_CRON.":
		"無期限の AMQ_SCHEDULED_REPEAT では宛先があふれます。0 より大きい AMQ_SCHEDULED_PERIOD を指定し、AMQ_SCHEDULED_CRON は指定しないでください。",
};
