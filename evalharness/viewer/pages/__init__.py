"""Each function fills a `Page`, and names the template that shows it."""

from evalharness.viewer.pages.comparison import comparison
from evalharness.viewer.pages.conversations import conversations
from evalharness.viewer.pages.flips import flipped_item
from evalharness.viewer.pages.items import item, items
from evalharness.viewer.pages.leaderboard import data_sets, leaderboard
from evalharness.viewer.pages.model import model
from evalharness.viewer.pages.overview import overview
from evalharness.viewer.pages.provenance import provenance
from evalharness.viewer.pages.releases import release, releases
from evalharness.viewer.pages.runs import runs

PAGES = {
    "/": runs,
    "/data": data_sets,
    "/data/{fingerprint}": leaderboard,
    "/releases": releases,
    "/releases/{id}": release,
    "/compare": comparison,
    "/compare/item": flipped_item,
    "/runs/{id}": overview,
    "/runs/{id}/model": model,
    "/runs/{id}/items": items,
    "/runs/{id}/item": item,
    "/runs/{id}/conversations": conversations,
    "/runs/{id}/provenance": provenance,
}

__all__ = ["PAGES"]
