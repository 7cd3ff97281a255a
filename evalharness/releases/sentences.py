"""The words for a release's reason codes. Stored records use the codes and the names in braces."""

from evalharness.core.reason import SENTENCES

SENTENCES |= {
    # Objections.
    "task_failed": "It failed to run. {words}",
    "task_waiting": "It has not been run. The same `release` command carries on.",
    "task_skipped": "It was not run, since another task had failed.",
    "task_not_run": "It was not run.",
    "changed_release": "The policy has changed since release {release} tested this candidate: "
    "{changes}. Put that back; tasks and rules may be added, but not taken away.",
    "simulated_again": "The task {task} has already been simulated for this candidate ({runs}), "
    "and another run would be another look. Put back the release's name and the task's files, or "
    "set max_test_looks = {looks}.",
    "several_models": "The file, weights or address behind {model} differs between the tasks "
    "{tasks}. A release has one candidate: if these are several, give each task its own.",
    # What a verdict rests on.
    "error_rates": "Every check must pass, so a candidate that truly breaks a rule passes at most "
    "about {passes:.2g}% of the time, however many there are. With {checks}, one that only just "
    "meets them all is wrongly failed at most about {fails:.3g}% of the time, and each check is "
    "another chance of an inconclusive answer.",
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
