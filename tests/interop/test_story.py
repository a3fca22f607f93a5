"""The end-to-end story with stock tools: curl, the command line, stomp.py and Net::Stomp."""

import pathlib
import subprocess

import pytest

from support import story
from support.rest import PASSWORD


@pytest.mark.parametrize("operator", [story.WithCurl, story.WithCommandLine])
def test_story(broker, operator):
    story.repair_stuck_queue(broker, operator(broker))


def test_second_client_net_stomp(broker):
    script = pathlib.Path(__file__).with_name("net_stomp.pl")

    output = subprocess.check_output(["perl", script, str(broker.port), PASSWORD], text=True)

    assert output.splitlines() == ["urgent east", "6100620a east", "in a transaction east"]
    assert broker.bodies("perl") == ["not selected"]
