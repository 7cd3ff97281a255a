"""The items that changed between two models, as a list and one at a time."""

from evalharness.core import InputError
from evalharness.decide.comparison.disagreement import changes
from evalharness.decide.comparison.listing import flips_listed
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.layout.items import flip_titles
from evalharness.viewer.listing import ItemList
from evalharness.viewer.page import Page
from evalharness.viewer.pages.item import Side, show_item
from evalharness.viewer.pages.pair import Pair, choose_pair

FLIPS_A_PAGE = 20
_WAYS = {"worse": "broken", "better": "fixed"}


def flipped_item(page: Page) -> str:
    pair = choose_pair(page)
    if not (pair.lead and (among := flip_list(page, pair))):
        raise InputError(
            next(iter(page.mistakes.values()), "No item can change in this comparison.")
        )
    sides = []
    for model in dict.fromkeys([pair.lead.baseline, pair.lead.model, *pair.evidence.models]):
        viewed, name = pair.origin(model)
        label = pair.short(pair.spelt(model))
        sides.append(Side(label, viewed, viewed.evidence(page.query["split"]), name))
    return show_item(page, sides, among)


def flip_list(page: Page, pair: Pair) -> ItemList | None:
    lead, evidence = pair.lead, pair.evidence
    if not (lead and isinstance(evidence, PredictionEvidence)):
        return None
    if (every := changes(evidence, lead.model, lead.baseline, lead.metric)) is None:
        return None
    # An address has one word for each way, so that it holds for any metric.
    ways, change = (
        every["change"].replace(_WAYS),
        page.choice("change", ["either", *_WAYS.values()]),
    )
    chosen = every if change == "either" else every[ways == change]
    words = {way: way if lead.flips else word for word, way in _WAYS.items()}
    page.show(change=change, ways={"either": "either"} | words, tally=ways.value_counts())
    return ItemList(
        page,
        pair.origin(lead.model)[0].run,
        keys=evidence.column(lead.model).to_numpy()[chosen.index],
        listed=lambda at, read: flips_listed(
            evidence, lead.model, lead.baseline, chosen.take(at), read
        ),
        titles=flip_titles(pair.short(lead.model), pair.short(lead.baseline)),
        path="/compare",
        item_path="/compare/item",
        size=FLIPS_A_PAGE,
    )
