"""A cluster takes each scheduled backup once, whichever of its nodes are up."""

from support.backups import Faults, await_draft, await_end, kept_names, names, run_now, state
from support.cluster import Cluster
from support.waiting import until


def test_one_node_takes_each_backup_and_another_finishes_for_it(tmp_path):
    faults, folder = Faults(tmp_path), tmp_path / "backups"
    settings = ["backup.schedule=0 2 * * *", f"backup.directory={folder}", "backup.keep=4"]
    cluster = Cluster(tmp_path, "cluster.lease_ms=1500", *settings)
    for node in cluster.nodes:
        node.variables = faults.variables

    with cluster:
        faults.set_clock(1, 2)
        first = await_end(cluster[0])
        until(lambda: all(state(node) == first for node in cluster.nodes))
        assert len(names(folder)) == 1

        faults.hang()
        faults.set_clock(2, 2)
        await_draft(folder)
        cluster.named(first.last.node).kill()
        faults.hang(False)
        second = await_end(cluster.live()[0], first.last)
        assert (second.last.error, second.next_at) == (None, "2030-01-13T02:00:00.000Z")
        assert len(names(folder)) == 2 and kept_names(second) == names(folder)

        for node in cluster.live():
            until(lambda node=node: not state(node).running_since)
            assert run_now(node).last.node == second.last.node
        assert len(names(folder)) == 4
