from .checkers.calibrate import calibrate as calibrate
from .participants import study as study
from .planning import sample_size as sample_size
from .record import read_rows as read_rows
from .record import recompute as recompute
from .record import refit as refit
from .simulation.transcripts import transcripts as transcripts
