"""Each function fills a `Page`, and names the template that shows it."""

PAGES = {
    path: f"{__name__}.{function}"
    for path, function in {
        "/": "runs:runs",
        "/data": "leaderboard:data_sets",
        "/data/{fingerprint}": "leaderboard:leaderboard",
        "/releases": "releases:releases",
        "/releases/{id}": "releases:release",
        "/compare": "comparison:comparison",
        "/compare/item": "flips:flipped_item",
        "/runs/{id}": "overview:overview",
        "/runs/{id}/model": "model:model",
        "/runs/{id}/items": "items:items",
        "/runs/{id}/item": "items:item",
        "/runs/{id}/conversations": "conversations:conversations",
        "/runs/{id}/provenance": "provenance:provenance",
    }.items()
}
"""By name, so that the list of runs waits for no other page's imports."""
