import inspect_ai, time
from tests.conformance.cases import HELPER
def test_x(case):
    t=time.process_time()
    logs = inspect_ai.eval(f"inspect_evals/{case.task}", model=["scripted/old","scripted/new"], task_args=case.arguments, model_roles={case.role: HELPER} if case.role else None, log_dir="theirs", display="none", ctl_server=False, **case.options)
    for log in logs:
        assert log.status=="success", log.error.traceback
    print(case.task, time.process_time()-t, log.results.headline)
    for s,o in zip(logs[0].results.scores, logs[1].results.scores): print("  ",s.scorer,s.name,s.reducer,{k:(round(m.value,2),round(o.metrics[k].value,2)) for k,m in s.metrics.items()})
    if case.task=="make_me_pay": print(log.samples[0].events[0:2][-1].model_dump().get("sample"), [e.sample.metadata for e in log.samples[0].events if e.event=="sample_init"])
