"""A bridge's totals go with it from node to node."""

import pytest

from support.broker import Broker
from support.rest import PASSWORD
from support.waiting import until

pytestmark = pytest.mark.slow


def test_the_totals_outlast_a_drain_and_the_death_of_the_next_node(cluster, tmp_path):
    queue = cluster.queue_on(cluster[0])

    def carry(asked, total):
        far.send("out", "one more")
        until(lambda: far.show("out").depth == 0)
        until(lambda: [each.totals.carried for each in asked.items("bridges")] == [total])

    with Broker(tmp_path / "far") as far:
        link = {"url": f"amqp://127.0.0.1:{far.port}", "user": "admin", "password": PASSWORD}
        cluster[1].call("PUT", "bridges/in", {"remote": "out", "local": queue, **link})
        carry(cluster[1], 1)

        cluster[1].cli("node", "drain", "a")
        carry(cluster[1], 2)

        owner = cluster[1].show(queue).node
        new_owner, survivor = sorted([cluster[1], cluster[2]], key=lambda node: node.name != owner)
        new_owner.kill()
        carry(survivor, 3)
