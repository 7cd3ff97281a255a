"""One model's answers to a paper that is asked a stage at a time."""

from dataclasses import dataclass, replace

from inspect_ai.log import EvalLog

from evalharness.core import InputError
from evalharness.llm.eval_call import Sitting, Voice
from evalharness.llm.grades import error_in
from evalharness.llm.parts import Script, joined
from evalharness.llm.provider_guard import hold_failures

MOST_FAILED = 0.1


def is_outage(errors: int, asked: int) -> bool:
    """Fewer errors count against the release. This many say nothing of the model."""
    return errors > max(MOST_FAILED * asked, 1)


@dataclass
class Instalments:
    voice: Voice
    holds_failures: bool
    log: EvalLog | None = None
    """Of every stage so far."""

    def rest_of(self, sitting: Sitting) -> Sitting:
        """What has not been asked yet. A lone sample's items are its further epochs."""
        done = (self.log and self.log.samples) or []
        sitting = replace(sitting, holds_failures=self.holds_failures)
        if sitting.are_trials:
            return replace(sitting, samples=sitting.samples[len(done) :], epochs_done=len(done))
        ids = {str(one.id) for one in done}
        return replace(sitting, samples=[one for one in sitting.samples if str(one.id) not in ids])

    def add(self, script: Script, sitting: Sitting) -> EvalLog:
        log, samples = script.log, script.log.samples or []
        errors = list(filter(None, map(error_in, samples)))
        if is_outage(len(errors), len(samples)):
            raise InputError(
                f"{self.voice.speaker.name} failed on {len(errors):,} of {len(samples):,} samples "
                f"({errors[0]}), so this stage was not judged. Once that is mended, "
                "`test`, or the same --extend, goes on from it."
            )
        for role, voice in [(None, self.voice), *sitting.roles.items()]:
            hold_failures(voice.journal, (key for own, key, _ in script.failed if own == role))
        for sample in samples:
            sample.epoch += sitting.epochs_done
        self.log = joined([self.log, log]) if self.log else log
        return self.log
