from .auditing import Audit as Audit
from .auditing import audit as audit
from .experiment import Execution as Execution
from .importing import score as score
from .running import run as run
from .testing import test as test
