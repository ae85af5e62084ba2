"""Small histories for the report's tests."""

import json

from builders import Transcript


def work(home, at, agents=("Explore",), **reply):
    """A session with one prompt that starts these agents."""
    main = Transcript(home, at=at)
    main.user("Look at the cart.")
    for agent in agents:
        main.delegate(agent, **reply)
    main.reply()
    return main.save()


def data(scope, week=None, **options):
    return json.loads(scope.report(week, **options).to_json())
