"""Why something was decided: stored as a code with its numbers, and put into words when shown."""

from typing import Any, Self

from evalharness.core.base import Record
from evalharness.core.estimate import Estimate

SENTENCES = {
    # Words that came from elsewhere: a finding, an error, or a record of format 1.
    "quoted": "{words}",
    # The selection.
    "imported": "Nothing is selected: choosing on test scores would flatter the winner.",
    "no_validation": "Nothing is selected, since no item was held out for validation.",
    "no_score": "Nothing is selected: no model tuned here has a validation {metric}. "
    "Choose another with --metric.",
    "no_direction": "Nothing is selected, since nothing says which way {metric} runs. Give "
    "--higher-is-better or --lower-is-better.",
    "only_model": "{model} is the only model.",
    "rows_seen": "Nothing is selected: a model fitted elsewhere may have seen these items.",
    "best": "{model} has the best validation {metric} ({score}).",
    "best_defined": "{model} has the best validation {metric} ({score}), "
    "which is undefined for {models}.",
    "rare_class": "It answers with the likelier class, which is seldom the rare one; "
    "--threshold or --costs moves that line.",
    "dummy_best": "No learner does better than ignoring the features.",
    "clear_lead": "Its difference from {model}, {lead}, is clear of zero.",
    "chance_lead": "Its difference from {model}, {lead}, could be chance.",
    # A rule's outcome.
    "undefined": "it cannot be evaluated, since {rule.estimate.reason}.",
    "approximate": "{rule.figures} cannot be relied on: {rule.estimate.reason}.",
    "above": "{rule.figures} lies wholly above {threshold:g}.",
    "below": "{rule.figures} lies wholly below {threshold:g}.",
    "both_sides": "{rule.figures} lies on both sides of {threshold:g}.",
    "items_needed": "About {needed:,} {rule.estimate.size[1]} would tell; "
    "it has {rule.estimate.size[0]:,}.",
    "rough_count": "A few huge errors make that count rough: it can be several times out.",
    "new_groups": "New items must come in new groups: more of the same ones add little.",
    "labels_needed": "About {more:,} more labels for each model would tell: "
    "`evalharness review --items {total}`.",
    "labels_cannot_tell": "Labelling every item is unlikely to tell; it needs more items too.",
    "absent_slices": "No row of the data is in {slices}, so the rule leaves that out.",
    "worst_case": "With {unscored:,} {words}, it is {rule.worst_case}.",
    "no_worst_case": "With {unscored:,} {words}, {rule.worst_case.reason}.",
    # Objections to the evidence.
    "unverifiable": "Verification failed. {words}",
    "other_policy": "The policy differs from the one that this run locked ({name}). "
    "Leave out --policy to use that one.",
    "blocker": "A blocker stands. {kind}: {words}",
    "unsettled": "No verdict can rest on this. {kind}: {words} Fix: {remedy}.",
    "baseline_selected": "The run selected {model}, the baseline itself, so it has no candidate.",
    "dummy_selected": "The run selected dummy, which ignores the features, so it has no candidate.",
    "models_dropped": "The race dropped {models} early. Run again with --policy or --no-race.",
    "models_failed": "{models} failed in this run.",
    "no_test": "This run has no test set.",
    "sealed": "The test set has not been opened for {models}.",
    "own_rows": "{models} was scored on its own training items.",
    "unverified": "Isolation is unverified for {models}: nothing shows that these test items were "
    "kept from it. allow_unverified = true in the policy admits that.",
    "other_ledger": "The policy accepts only ledger {wanted}, and this run used {used}.",
    "ledger_absent": "Ledger {ledger}, which counts the looks at this test set, is not at hand. "
    "Name it with --ledger.",
    "looks_spent": "The test set has been looked at {looks} times, and the policy allows "
    "{allowed}. Test on new items; in `run`, --fresh-test finds them.",
    "too_few_labels": "The policy asks for human labels of {metric} on {wanted:,} items, and "
    "{has}. Draw them with `evalharness review {run} --items {wanted} --out FILE.csv`.",
    "not_reviewed": "The judge of {metric} was checked against people, but not on {models}. "
    "Label those too.",
    "labels_elsewhere": "People have labelled {labelled:,} of these same answers of {model} in run "
    "{other}, and only {has:,} here. Use that run, or give this one the same labels, after "
    "`evalharness review {run} --items {labelled} --out FILE.csv`.",
    # What a verdict rests on.
    "unchecked_judge": "{judge} judged {metrics}, and nobody has checked it.",
    "perhaps_judged": "{metrics} was marked elsewhere. If a model judged it, nobody has checked "
    "that here.",
    "lock_none": "The policy was not locked beforehand, so it may have been fitted to the results.",
    "lock_late": "The policy was locked before this run's look, but after earlier runs' looks.",
    "lock_early": "The policy was locked before the test set was opened.",
    "looks": "Looks at the test set: {looks} of {allowed} allowed, by ledger {ledger}, "
    "kept since {since} UTC.",
    "looked_elsewhere": "These test items have also had {looks} that only another ledger counts.",
    "tested_before": "{model} has had {tests} on this data with no known pass.",
    "rules_added": "Added once the results were known, so perhaps fitted to them: {rules}.",
    "positive": "The positive class is {name}.",
    "level": "Intervals are two-sided at {percent:.4g}%.",
    "budget": "They are widened for a budget of {looks} looks.",
    "stages": "That level holds over all stages of the test. It has had {stages}, which asked "
    "{asked:,} of {items:,} items.",
    "extend": "About {needed:,} more test items would tell, and the policy has room for {room:,}. "
    "Add them to the data, then: evalharness run --extend {run}",
    "extend_beyond": "About {needed:,} more test items would tell, but the policy has room for "
    "only {room:,}. To try with those, add them to the data, then: evalharness run --extend {run}",
    "extend_unknown": "How many more test items would tell is not known; the policy has room for "
    "{room:,}. Add some to the data, then: evalharness run --extend {run}",
    "too_soon": "{rule.figures} is of too few items: one error could be of any size, so it cannot "
    "pass early before {fewest:,}.",
    "classes_unmet": "{rule.figures} is a mean over only the classes that the stages have met, "
    "so it settles nothing while test items remain.",
    "added_too_late": "This test ended when its locked rules passed, so it cannot be extended for "
    "an added one. Test on new items, with fresh_test = true in the task's options.",
    "plan_spent": "The policy's max_items ({most:,}) is reached, so this test cannot be extended.",
    "picked": "They are widened for a candidate that may have been picked from {choices} on the "
    "test set.",
    "allowed": "Allowed by the user. {kind}: {words}",
    "unverified_admitted": "Isolation is unverified for {models}; the policy admits that.",
    "judged_again": "The stored verdict was {verdict}. It was judged again for this report, by "
    "this release's methods and the ledger's count on the day.",
    # Objections to a release.
    "task_failed": "It failed to run. {words}",
    "task_waiting": "It has not been run. The same `release` command carries on.",
    "task_skipped": "It was not run, since another task had failed.",
    "task_not_run": "It was not run.",
    "changed_release": "The policy has changed since release {release} tested this candidate: "
    "{changes}. Put that back; tasks and rules may be added, but not taken away.",
    "overruled": "Release {release} asked more of the same candidate, and it failed.",
    "simulated_again": "The task {task} had already been simulated for this candidate ({runs}).",
    "several_models": "The file, weights or address behind {model} differs between the tasks "
    "{tasks}. A release has one candidate: if these are several, give each task its own.",
    # What a release's verdict rests on.
    "error_rates": "Every check must pass, so a candidate that truly breaks a rule passes at most "
    "about {passes:.2g}% of the time, however many there are. With {checks}, one that only just "
    "meets them all is wrongly failed at most about {fails:.3g}% of the time, and each check is "
    "another chance of an inconclusive answer.",
    "extend_task": "About {needed:,} more test items would settle {task}, and its policy has room "
    'for {room:,}. Add them to its data, and extend = "{run}" to its options.',
    "extend_task_unknown": "How many more test items would settle {task} is not known; its policy "
    'has room for {room:,}. Add some to its data, and extend = "{run}" to its options.',
    "ledger": "Looks were counted by ledger {ledger}, kept since {since} UTC. It knows of "
    "none in another ledger.",
    "release_lock": "The file was checked and locked at {time} UTC.",
    "opened_first": "Opened before the file was locked, so the rules may have been fitted to the "
    "results: {tasks}.",
    "made_elsewhere": "Results that were made elsewhere, perhaps before the lock: {tasks}.",
    "after_release": "The baseline is the candidate of release {release}, whose verdict was "
    "{verdict}.",
    "other_candidates": "Not every task tests {model} by that name: {tasks}.",
    "own_rules": "Held to their own rules, in place of the file's: {tasks}.",
    "scripted": "These models are scripted, and say nothing of any real one: {models}.",
    "tried_before": "Earlier releases of this name, or on this data, had other results: "
    "{releases}.",
    "other_demands": "Since release {release}, {changes}.",
}
"""Reword freely. Stored records use these codes and the names in braces, so keep those."""


class Reason(Record):
    code: str
    facts: dict[str, int | float | str | Estimate] = {}

    @classmethod
    def of(cls, code: str, **facts: Any) -> Self:
        return cls(code=code, facts=facts)

    def sentence(self, **context: Any) -> str:
        try:
            return SENTENCES[self.code].format(**self.facts | context)
        except (KeyError, ValueError, TypeError, AttributeError):  # from a later release, or edited
            return f"{self.code} {self.facts}"
