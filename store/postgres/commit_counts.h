/*
 * The table `commit_counts`, in which each commit of a live lease counts itself.
 *
 * While any session of the database keeps a snapshot, as pg_dump does, the server keeps every old
 * version of a row, and a lookup visits all the versions that have its key. So the count is part of
 * the key: a commit finds its row by the count that it expects, and visits one version. It locks
 * its row of `leases` without changing it.
 *
 * An ended lease has its final count in `leases`, and so has a running node of format 1.
 */
#pragma once

/* Use in place of the table `leases` to read the columns `commits`, `news` or `bytes`. */
#define COUNTED_LEASES                                                                     \
	"(SELECT name, epoch, coalesce(c.commits, l.commits) AS commits,"                  \
	" coalesce(c.news, l.news) AS news, l.bytes + coalesce(c.bytes, 0) AS bytes"       \
	" FROM leases l LEFT JOIN LATERAL (SELECT commits, news, bytes FROM commit_counts" \
	"  WHERE l.live AND epoch = l.epoch ORDER BY commits DESC LIMIT 1) c ON true) counted"
